/* SPDX-License-Identifier: MIT */
/* Heap dumps in the HPROF format. */
#pragma once

#include <stdio.h>

#include "model/events/observation.h"
#include "user/tracer/object_values.h"

/* Plain or gzip. */
bool hprof_is(const char *path);

/*
 * Fills an empty graph, and finishes it. `values` is NULL unless they are to be kept. `jvm` becomes
 * an OBSERVED_JVM with the dump's time and what else it tells. The workspace is a host_workspace.
 */
int hprof_read(struct graph *graph, const char *path, struct object_values *values,
	       struct observation *jvm, struct fault *fault);
/* The same in any workspace, without asking first whether the objects will fit. */
int hprof_fill(struct graph *graph, const char *path, struct object_values *values,
	       struct observation *jvm, struct fault *fault);

/* Without `values`, every primitive value is zero but the size of a virtual thread's stack. */
int hprof_write(FILE *out, const struct graph *graph, const struct object_values *values,
		int64_t time_ns, struct fault *fault);
