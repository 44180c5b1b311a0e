// SPDX-License-Identifier: MIT
#include "model/analysis/footprint.h"

/* The collector's own tables grow with the heap, and the rest has peaks between samples. */
#define HEAP_WITH_TABLES 1.06
#define OUTSIDE_WITH_PEAKS 1.25
#define LIMIT_STEP (8 * MB)

int64_t footprint_limit_for(int64_t heap, int64_t outside)
{
	double need = HEAP_WITH_TABLES * (double)heap + OUTSIDE_WITH_PEAKS * (double)outside;

	return known(outside) ? round_up((int64_t)need, LIMIT_STEP) : UNKNOWN;
}

int64_t footprint_heap_for(int64_t limit, int64_t outside)
{
	double left = (double)round_down(limit, LIMIT_STEP) - OUTSIDE_WITH_PEAKS * (double)outside;

	return known(outside) ? round_down((int64_t)(fmax(left, 0) / HEAP_WITH_TABLES), LIMIT_STEP)
			      : UNKNOWN;
}
