/* SPDX-License-Identifier: MIT */
/* The share of objects that reach each age, from age tables and from traces of promoted objects. */
#pragma once

#include "model/tune/workload.h"

/* Ages are in bytes allocated. The curve is a power law within each step of their logarithm. */
#define CURVE_STEPS_A_DOUBLING 4
#define CURVE_STEPS (36 * CURVE_STEPS_A_DOUBLING)
#define CURVE_FIRST_AGE (16 * KB)
/* A step with this hazard leaves next to nothing alive. */
#define CURVE_MOST_HAZARD 4

enum curve_evidence {
	CURVE_UNSEEN,
	CURVE_GLIMPSED, /* in too few collections to stand for the run */
	CURVE_SEEN,
};

struct survival_curve {
	double hazard[CURVE_STEPS]; /* e^-hazard of what enters a step leaves it alive */
	enum curve_evidence evidence[CURVE_STEPS];
	double cumulative[CURVE_STEPS + 1]; /* see survival_curve_sum() */
};

/* What traces leave open about the age at which they found an object. */
struct trace_reading {
	double found_at; /* from 0, at the trace's start, to 1 */
	/* In standard errors. Objects often die together, so a whole trace is one sample. */
	double later;
};

/* The maximum likelihood estimate. Steps that are unseen have no hazard yet. */
void survival_curve_fit(struct survival_curve *curve, const struct workload *workload,
			struct trace_reading reading);

/* After a change to `hazard`. */
void survival_curve_sum(struct survival_curve *curve);

/* In steps, from 0 to just under CURVE_STEPS. */
double survival_curve_position(double age);

/* Minus the logarithm of the share that reaches this age. */
double survival_curve_cumulative(const struct survival_curve *curve, double age);

/* The share of the bytes alive at one age that reach another. */
double survival_curve_share(const struct survival_curve *curve, double from, double to);
