/* SPDX-License-Identifier: MIT */
/* Replays a workload through HotSpot's rules, in a heap of other sizes. */
#pragma once

#include "model/policy/sizing.h"
#include "model/tune/lifetimes.h"

enum figure {
	FIGURE_YOUNG,
	FIGURE_FULL,
	FIGURE_FAILURES,
	FIGURE_PROMOTED,
	FIGURE_PAUSE_NS,
	FIGURE_WORST_NS,
	FIGURES,
};

struct candidate_heap {
	struct sizing sizing;
	/* Sizes that the flags leave to the JVM follow the recorded run. */
	bool same_young;
	bool same_heap;
	bool adapts_marking; /* G1 will move the threshold that the flags set */
};

struct replayed {
	double figures[FIGURES];
	double deferred_ns; /* of the next full collection, in proportion to the garbage in old */
	bool ran_out;	    /* of memory, or of the pause time that it was given */
};

struct replayed replay(const struct lifetimes *lifetimes, const struct candidate_heap *heap,
		       double most_pause_ns);
