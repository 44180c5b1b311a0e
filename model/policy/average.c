// SPDX-License-Identifier: MIT
#include "model/policy/average.h"

#include <math.h>

/* Single precision, in this order and without fused multiply-add, or the last bits differ. */
static float mix(float old, float sample, uint32_t weight)
{
	return (100.0F - (float)weight) * old / 100.0F + (float)weight * sample / 100.0F;
}

static void take(struct average *average, float sample, bool deviates)
{
	if (average->count < UINT32_MAX)
		average->count++;

	/* Early samples weigh more, so that the average does not start out near zero. */
	uint32_t weight = 100 / average->count;

	if (weight < average->weight)
		weight = average->weight;
	average->mean = mix(average->mean, sample, weight);
	if (deviates)
		average->deviation = mix(average->deviation, fabsf(sample - average->mean), weight);
	average->padded = average->mean + (float)average->padding * average->deviation;
}

void average_sample(struct average *average, int64_t bytes)
{
	take(average, (float)bytes, bytes);
}

void average_add(struct average *average, float sample)
{
	take(average, sample, true);
}
