// SPDX-License-Identifier: MIT
#include "model/forecast/ensemble.h"

#include <math.h>
#include <string.h>

/* An error counts half after some twenty collections. */
#define LOSS_KEPT 0.97F
#define RATIO_SEATS 4
#define TINY 1e-6F

/* The least number with half the weight at or under it. Four at a time, without a branch. */
static float weighted_median(const float numbers[PANEL_SEATS], const float *weights, int count)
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

float median_of(const float numbers[PANEL_SEATS], int count)
{
	static const float equal[PANEL_SEATS] = { 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1 };

	return weighted_median(numbers, equal, count);
}

float panel_verdict(const struct panel *panel, int seats, float *spread)
{
	float weights[PANEL_SEATS] = { 0 };
	float best = INFINITY;
	float total = 0;
	float distance = 0;

	for (int i = 0; i < seats; i++)
		best = minf(best, panel->losses[i] + TINY);
	/* A guess with a fifth more error than the best has a quarter of its weight. */
	for (int i = 0; i < seats; i++) {
		float weight = maxf(best / (panel->losses[i] + TINY), 0.01F);

		weight *= weight;
		weight *= weight;
		weights[i] = weight * weight;
	}

	float verdict = weighted_median(panel->guesses, weights, seats);

	for (int i = 0; spread && i < seats; i++) {
		total += weights[i];
		distance += weights[i] * fabsf(panel->guesses[i] - verdict);
	}
	if (spread)
		*spread = distance / maxf(total, TINY);
	return verdict;
}

void panel_learn(struct panel *panel, int seats, float truth, float importance)
{
	for (int i = 0; i < seats; i++)
		panel->losses[i] = (panel->losses[i] + TINY) * LOSS_KEPT +
				   importance * fabsf(panel->guesses[i] - truth);
}

void ratio_learn(struct ratio *ratio, float x, float y)
{
	static const float kept[] = { 0.6F, 0.9F };
	float *guesses = ratio->panel.guesses;

	if (!(x > 0))
		return;
	if (ratio->count)
		panel_learn(&ratio->panel, RATIO_SEATS, y / x, x);
	guesses[0] = ratio->recent[ratio->count++ % RATIO_MEMORY] = y / x;
	for (int i = 0; i < 2; i++) {
		ratio->sums[i][0] = ratio->sums[i][0] * kept[i] + x;
		ratio->sums[i][1] = (ratio->sums[i][1] + TINY) * kept[i] + y;
		guesses[1 + i] = ratio->sums[i][1] / ratio->sums[i][0];
	}
	guesses[3] = median_of(ratio->recent,
			       ratio->count < RATIO_MEMORY ? (int)ratio->count : RATIO_MEMORY);
	ratio->estimate = panel_verdict(&ratio->panel, RATIO_SEATS, NULL);
}
