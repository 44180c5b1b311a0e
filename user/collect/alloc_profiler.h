/* SPDX-License-Identifier: MIT */
/*
 * The allocation profile of one JVM, sent at each interval. Events from alloc_probes.c go to
 * tlab_scan.c or eden_scan.c for classes, to alloc_sites.c for stacks, and to alloc_threads.c,
 * which scales them to each thread's allocated bytes.
 */
#pragma once

#include "user/probe/alloc_probes.h"

enum alloc_mode {
	ALLOC_NOTHING,
	ALLOC_THREADS, /* needs no probes */
	ALLOC_SAMPLED,
	ALLOC_BEST,
	ALLOC_STACKS, /* sampled, with where each was allocated */
};

struct alloc_profiler;

int alloc_profiler_open(struct alloc_profiler **opened, struct jvm *jvm, enum alloc_mode mode,
			enum attach_method attach_method, int64_t interval_ns, struct sink sink,
			struct fault *fault);

/* Readable when it is time to pump. */
int alloc_profiler_fd(const struct alloc_profiler *profiler);
void alloc_profiler_pump(struct alloc_profiler *profiler);

/* Sends the rest. */
void alloc_profiler_close(struct alloc_profiler *profiler);

/* Sends nothing more. */
void alloc_profiler_discard(struct alloc_profiler *profiler);
