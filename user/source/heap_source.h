/* SPDX-License-Identifier: MIT */
/* What an object graph is read from: a running JVM, a core file or an HPROF file. */
#pragma once

#include "model/analysis/heap_summary.h"
#include "user/hotspot/jvm.h"
#include "user/tracer/object_values.h"

struct heap_source {
	struct workspace *workspace; /* a host workspace, which stays the caller's */
	struct jvm *jvm;	     /* NULL for an HPROF file */
	const char *path;
	struct observation identity; /* an OBSERVED_JVM, as of the last read */
};

/* `path` is NULL for a pid. Close the source even when this fails. */
int heap_source_open(struct heap_source *source, struct workspace *workspace, pid_t pid,
		     const char *path, const char *jdk, struct fault *fault);
void heap_source_close(struct heap_source *source);

/* `values` is NULL unless they are to be kept. Free the graph even when this fails. */
int heap_source_read(struct heap_source *source, struct graph *graph, struct object_values *values,
		     struct fault *fault);

/* Reads a graph, and keeps only its summary. See graph_summarize(). */
int heap_source_summarize(struct heap_source *source, const char *class,
			  struct heap_summary *summary, struct fault *fault);
