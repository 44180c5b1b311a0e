/* SPDX-License-Identifier: MIT */
/* Who allocates in one JVM: the probes' samples, scaled to each thread's own count. */
#pragma once

#include "user/probe/alloc_probes.h"

enum alloc_wish {
	ALLOC_NOTHING,
	ALLOC_THREADS, /* needs no probes */
	ALLOC_SAMPLED,
	ALLOC_BEST,
	ALLOC_STACKS, /* sampled, with where each was allocated */
};

struct alloc_profiler;

int alloc_profiler_open(struct alloc_profiler **opened, struct jvm *jvm, enum alloc_wish wish,
			enum attach_method attach_method, int64_t interval_ns, struct sink sink,
			struct fault *fault);

/* Readable when it is time to pump. */
int alloc_profiler_fd(const struct alloc_profiler *allocations);
void alloc_profiler_pump(struct alloc_profiler *allocations);

/* Sends the rest. */
void alloc_profiler_close(struct alloc_profiler *allocations);

/* Sends nothing more. */
void alloc_profiler_discard(struct alloc_profiler *allocations);
