/* SPDX-License-Identifier: MIT */
/* Looks for better flags, and for the smallest heap that will do. */
#pragma once

#include "model/tune/outlook.h"

enum goal {
	GOAL_THROUGHPUT, /* the least time in pauses */
	GOAL_PAUSE,	 /* the shortest worst pause */
};

struct proposal {
	bool is_found;
	struct settings changes; /* against the run's own flags */
	struct outlook outlook;	 /* if none is found, of those */
};

/* Proposes only what gains clearly, and loses under no guess. `max_heap` may be UNKNOWN: as it was.
 */
void search_best(struct proposal *proposal, const struct tuner *tuner, enum goal goal,
		 int64_t max_heap);

/* No failure, and under a twentieth of the time in pauses, or no more than the run spent. */
void search_smallest(struct proposal *proposal, const struct tuner *tuner);

/* The memory limit for a heap of that size, or UNKNOWN if the source shows only the heap. */
int64_t search_container(const struct tuner *tuner, int64_t heap);
