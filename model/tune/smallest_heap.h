/* SPDX-License-Identifier: MIT */
/* Looks for the smallest heap that a workload runs in. */
#pragma once

#include "model/tune/live_trend.h"
#include "model/tune/search.h"

/* Over the run's heap, as a factor. */
#define MOST_HEAP_GROWTH 8

struct smallest_heap {
	struct proposal proposal;
	bool is_furthest; /* a smaller heap is too far from the run's to be replayed */
	/* Where pauses take HIGH_GC_PERCENT of the time or more: a heap where not. Else UNKNOWN. */
	int64_t low_overhead;
};

/*
 * The smallest in which nothing fails and no full collection is a fallback or the rule. It takes
 * live data that was measured and has settled.
 */
void smallest_heap_find(struct smallest_heap *smallest, const struct tuner *tuner,
			const struct live_verdict *live);

/* The share of the time that pauses would take, if the program's own work took as long. */
double smallest_heap_gc_percent(const struct tuner *tuner, const struct what_if *what_if);
