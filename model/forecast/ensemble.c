// SPDX-License-Identifier: MIT
#include "model/forecast/ensemble.h"

#include <math.h>
#include <string.h>

/* An error counts half after some twenty collections. */
#define LOSS_DECAY 0.97F
#define RATIO_EXPERTS 4
#define TINY 1e-6F

/* The least number with half the weight at or under it. */
static float weighted_median(const float numbers[ENSEMBLE_EXPERTS], const float *weights, int count)
{
	float half = 0;
	float median = INFINITY;

	for (int i = 0; i < count; i++)
		half += weights[i] / 2;
	for (int first = 0; first < count; first += LANES) {
		floats these;
		floats under = { 0 };

		memcpy(&these, numbers + first, sizeof(these));
		for (int other = 0; other < count; other++)
			under += (floats)((numbers[other] <= these) &
					  (masks)(weights[other] - (floats){ 0 }));

		floats candidates = choose(under >= half, these, INFINITY - (floats){ 0 });

		for (int lane = 0; lane < LANES && first + lane < count; lane++)
			median = minf(median, candidates[lane]);
	}
	return median;
}

float median_of(const float numbers[ENSEMBLE_EXPERTS], int count)
{
	static const float equal[ENSEMBLE_EXPERTS] = { 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1 };

	return weighted_median(numbers, equal, count);
}

float ensemble_prediction(const struct ensemble *ensemble, int count, float *spread)
{
	float weights[ENSEMBLE_EXPERTS] = { 0 };
	float best = INFINITY;
	float total = 0;
	float distance = 0;

	for (int i = 0; i < count; i++)
		best = minf(best, ensemble->losses[i] + TINY);
	/* Inverse loss to the 8th power: a fifth more error gives a quarter of the weight. */
	for (int i = 0; i < count; i++) {
		float weight = maxf(best / (ensemble->losses[i] + TINY), 0.01F);

		weight *= weight;
		weight *= weight;
		weights[i] = weight * weight;
	}

	float median = weighted_median(ensemble->experts, weights, count);

	for (int i = 0; spread && i < count; i++) {
		total += weights[i];
		distance += weights[i] * fabsf(ensemble->experts[i] - median);
	}
	if (spread)
		*spread = distance / maxf(total, TINY);
	return median;
}

void ensemble_learn(struct ensemble *ensemble, int count, float observed, float importance)
{
	for (int i = 0; i < count; i++)
		ensemble->losses[i] = (ensemble->losses[i] + TINY) * LOSS_DECAY +
				      importance * fabsf(ensemble->experts[i] - observed);
}

void ratio_learn(struct ratio *ratio, float x, float y)
{
	static const float decay[] = { 0.6F, 0.9F };
	float *experts = ratio->ensemble.experts;

	if (!(x > 0))
		return;
	if (ratio->count)
		ensemble_learn(&ratio->ensemble, RATIO_EXPERTS, y / x, x);
	experts[0] = ratio->recent[ratio->count++ % RATIO_MEMORY] = y / x;
	for (int i = 0; i < 2; i++) {
		ratio->sums[i][0] = ratio->sums[i][0] * decay[i] + x;
		ratio->sums[i][1] = (ratio->sums[i][1] + TINY) * decay[i] + y;
		experts[1 + i] = ratio->sums[i][1] / ratio->sums[i][0];
	}
	experts[3] = median_of(ratio->recent,
			       ratio->count < RATIO_MEMORY ? (int)ratio->count : RATIO_MEMORY);
	ratio->estimate = ensemble_prediction(&ratio->ensemble, RATIO_EXPERTS, NULL);
}
