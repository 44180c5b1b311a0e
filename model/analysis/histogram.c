// SPDX-License-Identifier: MIT
#include "model/analysis/histogram.h"

#include "model/number.h"

#define STEPS (1 << HISTOGRAM_STEP_BITS)
#define BUCKETS (HISTOGRAM_DOUBLINGS * STEPS)

static int64_t bucket_of(int64_t ns)
{
	if (ns < STEPS)
		return ns;

	int shift = 63 - __builtin_clzll(ns) - HISTOGRAM_STEP_BITS;

	return min64(shift * STEPS + (ns >> shift), BUCKETS - 1);
}

static int64_t middle_of(int bucket)
{
	int shift = bucket < STEPS ? 0 : bucket / STEPS - 1;

	return ((int64_t)(bucket - shift * STEPS) << shift) + (1LL << shift) / 2;
}

void histogram_add(struct histogram *histogram, int64_t ns)
{
	histogram->min = histogram->count++ ? min64(histogram->min, ns) : ns;
	histogram->max = max64(histogram->max, ns);
	histogram->buckets[bucket_of(ns)]++;
}

int64_t histogram_percentile(const struct histogram *histogram, int percent)
{
	int64_t rank = (histogram->count * percent + 99) / 100;

	if (!histogram->count)
		return UNKNOWN;
	if (rank == histogram->count)
		return histogram->max;

	int bucket = 0;

	while (bucket < BUCKETS - 1 && (rank -= histogram->buckets[bucket]) > 0)
		bucket++;
	return min64(max64(middle_of(bucket), histogram->min), histogram->max);
}
