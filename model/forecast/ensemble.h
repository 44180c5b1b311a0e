/* SPDX-License-Identifier: MIT */
/* Several guesses at one number, weighed by how well each has done lately. */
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
 * The weighted median of the first `seats` guesses, which is what absolute errors reward. If
 * `spread` is not NULL, it gets how far they lie from it, by the same weights.
 */
float ensemble_prediction(const struct ensemble *ensemble, int count, float *spread);

/* Scores the guesses. `importance` scales their errors. */
void ensemble_learn(struct ensemble *ensemble, int count, float observed, float importance);

#define RATIO_MEMORY 5

/* Follows y / x through pairs of them, where a larger x counts for more. Start it zeroed. */
struct ratio {
	struct ensemble ensemble;
	float sums[2][2];		/* of x and y, fading fast and slowly */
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

float median_of(const float numbers[ENSEMBLE_EXPERTS], int count);
