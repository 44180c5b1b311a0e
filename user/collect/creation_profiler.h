/* SPDX-License-Identifier: MIT */
/* The stacks that start threads that stay alive, and that define classes that stay reachable. */
#pragma once

#include "model/analysis/memory_sites.h"
#include "user/probe/program.h"

struct creation_profiler;

/* The JVM must be at DEPTH_SYMBOLS. `wait_set` is made readable whenever it is time to pump. */
int creation_profiler_open(struct creation_profiler **opened, struct jvm *jvm,
			   enum attach_method attach_method, int *wait_set, struct sink sink,
			   struct fault *fault);

/* A stack that waits for half a second loses its Java frames. */
void creation_profiler_pump(struct creation_profiler *profiler);

/*
 * Sends a tree of PROFILE_NATIVE for each of PART_STACKS and PART_METASPACE; with a NULL
 * `coverage`, nothing. Call it last: it may trace the heap, and lower this process's priority for
 * good.
 */
void creation_profiler_close(struct creation_profiler *profiler, struct site_coverage *coverage);
