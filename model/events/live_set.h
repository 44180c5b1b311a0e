/* SPDX-License-Identifier: MIT */
/* What is reachable in the heap, and how much of each promotion, as traced without a collection. */
#pragma once

#include "model/events/heap.h"

#define PROMOTED_COHORTS 24
#define LIVENESS_BINS 20

/*
 * What some consecutive young collections promoted: those whose pauses have their middle between
 * the two uptimes, but for mixed ones. As in a collection's `promoted`, the unused ends of copy
 * buffers count as promoted, and they are never alive.
 */
struct promoted_cohort {
	int64_t from_ns;
	int64_t to_ns;
	int64_t promoted;
	int64_t alive; /* strongly or softly reachable */
	/* G1: the part of `promoted` whose regions were evacuated since. `alive` is of the rest. */
	int64_t evacuated;
};

/* It is stamped when it is sent, which may be many collections after `traced_ns`. */
struct live_set {
	int64_t traced_ns;   /* the uptime that it holds for */
	int64_t duration_ns; /* of the reading */
	int64_t cpu_ns;	     /* since the live set before */
	bool is_partial; /* then it has only `why`: every size is unknown, and no list is filled */
	char why[sizeof(((struct heap_reading *)0)->why)];

	/* Strongly reachable bytes */
	int64_t young;
	int64_t old; /* without `humongous` */
	int64_t humongous;
	int64_t soft; /* what only soft references keep, in any space */
	int64_t used; /* of the heap, garbage included */

	/* The newest first, one collection each and then more and more, back to the last full one.
	 */
	struct promoted_cohort cohorts[PROMOTED_COHORTS]; /* see live_set_cohorts() */

	/* G1: old regions, by the twentieths of a region that are strongly or softly reachable */
	int64_t regions[LIVENESS_BINS];
	int64_t humongous_objects; /* strongly reachable */
	int64_t largest_humongous;
};

/* Makes it a partial one. */
void live_set_fail(struct live_set *set, const char *why, int64_t traced_ns);

/* UNKNOWN if it is partial. */
static inline int64_t live_set_strong(const struct live_set *set)
{
	return known_sum(known_sum(set->young, set->old), set->humongous);
}

static inline int live_set_cohorts(const struct live_set *set)
{
	int count = 0;

	while (count < PROMOTED_COHORTS && set->cohorts[count].promoted > 0)
		count++;
	return count;
}
