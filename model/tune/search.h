/* SPDX-License-Identifier: MIT */
/* Looks for better flags, and for the smallest heap that will do. */
#pragma once

#include "model/tune/what_if.h"

enum goal {
	GOAL_THROUGHPUT, /* the least time in pauses */
	GOAL_PAUSE,	 /* the shortest worst pause */
};

/* What a piece of advice asks for. Flags must do all that is set. */
struct needs {
	int64_t old_bytes; /* at least so many, and more than now, with young no larger; or 0 */
	bool larger_young;
	bool larger_survivors;
	bool larger_heap;
};

struct proposal {
	bool is_found;
	struct settings changes; /* against the run's own flags */
	struct what_if what_if;	 /* if none is found, of those */
};

/* Proposes only a clear gain that loses under no guess. An UNKNOWN `max_heap` is the run's. */
void search_best(struct proposal *proposal, const struct tuner *tuner, enum goal goal,
		 int64_t max_heap);

/* The same for the least time in pauses, among the flags that meet `needs`. */
void search_meeting(struct proposal *proposal, const struct tuner *tuner, struct needs needs);

/* No failure, and under a twentieth of the time in pauses, or no more than the run spent. */
void search_smallest(struct proposal *proposal, const struct tuner *tuner);

/* The memory limit for a heap of that size, or UNKNOWN if the source shows only the heap. */
int64_t search_container(const struct tuner *tuner, int64_t heap);
