/* SPDX-License-Identifier: MIT */
/* Sums what is reachable in a traced heap: by space, by promotion, and by region. */
#pragma once

#include "model/events/live_set.h"
#include "user/heap/layout.h"
#include "user/tracer/old_past.h"

struct heap_division {
	int64_t region;	     /* G1's; else 0 */
	struct extent young; /* of the others */
};

/* Fills in the sizes and lists of a zeroed set. `past` ends with the graph's epoch. */
int live_sizes_sum(struct live_set *set, const struct graph *graph, struct heap_division division,
		   const struct old_past *past);
