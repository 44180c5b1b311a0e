// SPDX-License-Identifier: MIT
#include "model/forecast/interval.h"

#include "model/forecast/simd.h"

#define MISS_SHARE 0.1F
#define FIRST_QUANTILE 2.5F

const struct interval interval_start = { .quantiles = { FIRST_QUANTILE, FIRST_QUANTILE } };

void interval_set(struct interval *interval, float expected, float spread, float most)
{
	float scale = interval->mean_error + spread + expected / 256;

	interval->expected = expected;
	interval->low = maxf(expected - interval->quantiles[0] * scale, 0);
	interval->high = minf(expected + interval->quantiles[1] * scale, most);
}

/*
 * Online quantile tracking, as in adaptive conformal prediction: a miss widens its side and a hit
 * narrows it, in steps that balance at one miss in ten for any distribution of errors.
 */
void interval_learn(struct interval *interval, float observed, int64_t count)
{
	float step = 0.15F + 2.0F / (float)(count + 4);
	bool missed[] = { interval->low > observed, observed > interval->high };

	for (int side = 0; side < 2; side++) {
		float *quantiles = &interval->quantiles[side];

		*quantiles = missed[side] ? *quantiles * (1 + step)
					  : *quantiles / (1 + step * MISS_SHARE / 2);
		*quantiles = minf(maxf(*quantiles, 0.05F), 100);
	}
	interval->mean_error += (fabsf(observed - interval->expected) - interval->mean_error) / 5;
	interval->mean_error = maxf(interval->mean_error, 1);
}
