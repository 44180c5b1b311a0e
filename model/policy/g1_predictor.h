/* SPDX-License-Identifier: MIT */
/* G1's predictions: a decaying average, padded by half its deviation. */
#pragma once

#include "model/number.h"

#define G1_EDEN_BANDS 128
#define G1_MOST_SINGLE_REGIONS 96

struct g1_predictor {
	int64_t samples;
	double mean;
	double variance;
	double last;
};

/* Bytes as a function of a number of regions. It is 0 for none, and never falls. */
struct g1_curve {
	double (*bytes)(const void *context, int64_t regions);
	const void *context;
};

/*
 * The share of an eden region that survives, by how many regions were filled after it. G1 predicts
 * each region; past the newest `single`, this predicts bands that each add a quarter.
 */
struct g1_eden_survival {
	int bands;
	int64_t single; /* 8 at first; more are slower, and nearer to G1 where survival is uneven */
	struct g1_predictor rates[G1_EDEN_BANDS];
	double predicted[G1_EDEN_BANDS];
};

static inline double g1_curve_at(struct g1_curve curve, int64_t regions)
{
	return regions > 0 ? curve.bytes(curve.context, regions) : 0;
}

/* `weight` is the new sample's. */
void g1_predictor_add_weighted(struct g1_predictor *predictor, int64_t jdk, double sample,
			       double weight);
void g1_predictor_add(struct g1_predictor *predictor, int64_t jdk, double sample);
double g1_predict(const struct g1_predictor *predictor);

/* A predictor with one sample. */
static inline struct g1_predictor g1_predictor_of(double sample)
{
	return (struct g1_predictor){ 1, sample, 0, sample };
}

/* What G1 assumes of young regions before it has collected any. */
struct g1_predictor g1_first_survival(void);

void g1_eden_survival_start(struct g1_eden_survival *survival);

/* `survived` counts from the newest region. With `extends`, older ones take the oldest's rate. */
void g1_eden_survival_add(struct g1_eden_survival *survival, int64_t jdk, int64_t region,
			  struct g1_curve survived, int64_t regions, bool extends);

/* How many regions' worth of an eden of this length is expected to survive. */
double g1_eden_survival_predict(const struct g1_eden_survival *survival, int64_t regions);
