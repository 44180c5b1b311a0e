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

struct allocations;

int allocations_open(struct allocations **opened, struct jvm *jvm, enum alloc_wish wish,
		     enum route route, int64_t interval_ns, struct sink sink, struct fault *fault);

/* Readable when it is time to pump. */
int allocations_fd(const struct allocations *allocations);
void allocations_pump(struct allocations *allocations);

/* Sends the rest. */
void allocations_close(struct allocations *allocations);

/* Sends nothing more. */
void allocations_discard(struct allocations *allocations);
