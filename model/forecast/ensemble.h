/* SPDX-License-Identifier: MIT */
/* An ensemble of experts, each weighted by its exponentially decayed absolute error. */
#pragma once

#include "model/forecast/simd.h"
#include "model/number.h"

#define ENSEMBLE_EXPERTS 12

/* Start it zeroed. */
struct ensemble {
	float experts[ENSEMBLE_EXPERTS];
	float losses[ENSEMBLE_EXPERTS];
};

/*
 * The weighted median of the first `count` experts, since a median minimizes absolute error. If
 * `spread` is not NULL, it gets their weighted mean absolute deviation from that median.
 */
float ensemble_prediction(const struct ensemble *ensemble, int count, float *spread);

/* Adds each expert's error, times `importance`, to its loss. */
void ensemble_learn(struct ensemble *ensemble, int count, float observed, float importance);

#define RATIO_MEMORY 5

/* Estimates y / x from its last value, two exponential averages and a moving median. */
struct ratio {
	struct ensemble ensemble;
	float sums[2][2];		/* of x and y, with a fast and a slow decay */
	float recent[ENSEMBLE_EXPERTS]; /* RATIO_MEMORY of them */
	unsigned int count;
	float estimate;
};

void ratio_learn(struct ratio *ratio, float x, float y);

static inline float ratio_or(const struct ratio *ratio, float fallback)
{
	return ratio->count ? ratio->estimate : fallback;
}

static inline float ratio_pick(const struct ratio *ratio, bool last, float fallback)
{
	return last && ratio->count ? ratio->ensemble.experts[0] : ratio_or(ratio, fallback);
}

/* Which no single value moves far; 0 before the first. */
static inline float ratio_median(const struct ratio *ratio)
{
	return ratio->ensemble.experts[3];
}

float median_of(const float numbers[ENSEMBLE_EXPERTS], int count);
