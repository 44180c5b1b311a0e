// SPDX-License-Identifier: MIT
/*
 * An observation says how many bytes died between two ages, but not when. Expectation maximization
 * spreads those deaths over the steps by the curve so far, and takes the next curve from that.
 */
#include "model/tune/survival_curve.h"

#include <math.h>

#define ROUNDS 60
#define FIRST_HAZARD 0.1
/* A hazard of zero could never rise again. */
#define LEAST_HAZARD 1e-5
#define MOST_TABLES 512
#define LEAST_TABLES 3
/* Age tables show old ages only while survivors are few, which need not be typical. */
#define LEAST_TABLE_SHARE 0.25
#define LEAST_TRACED 2
/* Traces are densest early in a run, when a new JVM promotes what it keeps for good. */
#define START_UP_SHARE 0.1

struct fit {
	const struct survival_curve *curve;
	double found_at;
	double stretch;		  /* a factor on the time from promotion to trace */
	double start_up;	  /* bytes allocated */
	double left[CURVE_STEPS]; /* e^-hazard */
	double deaths[CURVE_STEPS];
	double exposure[CURVE_STEPS]; /* bytes times steps */
	double tables[CURVE_STEPS];   /* observations that span the step */
	double traced[CURVE_STEPS];
};

double survival_curve_position(double age)
{
	double position = CURVE_STEPS_A_DOUBLING * log2f((float)(age / CURVE_FIRST_AGE));

	return position > 0 ? fmin(position, CURVE_STEPS - 0.001) : 0;
}

void survival_curve_sum(struct survival_curve *curve)
{
	curve->cumulative[0] = 0;
	for (int step = 0; step < CURVE_STEPS; step++)
		curve->cumulative[step + 1] = curve->cumulative[step] + curve->hazard[step];
}

double survival_curve_cumulative(const struct survival_curve *curve, double age)
{
	double position = survival_curve_position(age);
	int step = (int)position;

	return curve->cumulative[step] + curve->hazard[step] * (position - step);
}

double survival_curve_share(const struct survival_curve *curve, double from, double to)
{
	return exp(survival_curve_cumulative(curve, from) - survival_curve_cumulative(curve, to));
}

/* More may survive than entered, by sampling error. Those deaths count as negative. */
static void observe(struct fit *fit, double *counts, double weight, double from, double to,
		    double entered, double survived)
{
	double start = survival_curve_position(from);
	double end = survival_curve_position(to);
	double dying = 1 - survival_curve_share(fit->curve, from, to);
	double reaching = 1;

	if (!(entered > 0 && dying > 0))
		return;
	entered *= weight;
	survived *= weight;
	for (int step = (int)start; step < end; step++) {
		double length = fmin(end, step + 1) - fmax(start, step);
		double hazard = fit->curve->hazard[step];
		double left = length < 1 ? exp(-hazard * length) : fit->left[step];
		double deaths = (entered - survived) * reaching * (1 - left) / dying;

		/* What dies within the step is exposed for a part of it. */
		fit->exposure[step] += (entered - deaths) * length;
		if (left < 1)
			fit->exposure[step] += deaths * (1 / hazard - length * left / (1 - left));
		fit->deaths[step] += deaths;
		counts[step] += weight * length;
		entered -= deaths;
		dying -= reaching * (1 - left);
		reaching *= left;
		if (dying <= 1e-12)
			break;
	}
}

/* Returns how many tables it has looked at. */
static double observe_tables(struct fit *fit, const struct workload *workload)
{
	/* An odd stride does not fall in step with a threshold that alternates. */
	int64_t stride = workload->count / MOST_TABLES | 1;

	for (int64_t at = 1; at < workload->count; at += stride) {
		const struct gc_interval *interval = &workload->intervals[at];
		double since = 0;

		for (int age = 1; age < AGES && age <= at; age++) {
			double length = interval[-age].allocated;
			double from = since + length / 2;

			if (!isnan(interval->rates[age]))
				observe(fit, fit->tables, 1, from, from + interval->allocated,
					interval->entered[age],
					interval->entered[age] * interval->rates[age]);
			since += length;
		}
	}
	return (double)workload->count / (double)stride;
}

/* A promotion mixes what was due with what overflowed from eden, which is younger. */
static void observe_traced(struct fit *fit, const struct traced_promotion *traced)
{
	const struct survival_curve *curve = fit->curve;
	const double ages[] = { traced->due_age + traced->eden, traced->eden / 2 };
	double due =
		fmin(traced->tenured +
			     traced->hidden * survival_curve_share(curve, traced->due_age, ages[0]),
		     traced->bytes);
	const double bytes[] = { due, traced->bytes - due };
	double waited = (traced->waited - (1 - fit->found_at) * traced->during) * fit->stretch;
	double weight = fmin((traced->clock + 1) / (fit->start_up + 1), 1);
	double alive[COUNT(ages)];

	for (size_t i = 0; i < COUNT(ages); i++)
		alive[i] = bytes[i] * survival_curve_share(curve, ages[i], ages[i] + waited);

	double expected = alive[0] + alive[1];

	for (size_t i = 0; i < COUNT(ages); i++) {
		double survived = traced->alive < expected
					  ? alive[i] * traced->alive / expected
					  : bytes[i] - (bytes[i] - alive[i]) *
							       (traced->bytes - traced->alive) /
							       fmax(traced->bytes - expected, 1);

		if (bytes[i] > traced->bytes / 20)
			observe(fit, fit->traced, weight, ages[i], ages[i] + waited, bytes[i],
				survived);
	}
}

static enum curve_evidence evidence_of(const struct fit *fit, int step, double tables)
{
	if (fit->exposure[step] <= 0)
		return CURVE_UNSEEN;
	if (fit->traced[step] >= LEAST_TRACED ||
	    fit->tables[step] >= fmax(LEAST_TABLE_SHARE * tables, LEAST_TABLES))
		return CURVE_SEEN;
	return fit->traced[step] > 0.5 || fit->tables[step] >= LEAST_TABLES ? CURVE_GLIMPSED
									    : CURVE_UNSEEN;
}

void survival_curve_fit(struct survival_curve *curve, const struct workload *workload,
			struct trace_reading reading)
{
	const struct promotions *promotions = workload->promotions;
	double stretch = exp(reading.later / sqrt(fmax((double)promotions->traces, 1)));
	double start_up = workload->jvm.from_start ? START_UP_SHARE * workload->allocated : 0;

	for (int step = 0; step < CURVE_STEPS; step++)
		curve->hazard[step] = FIRST_HAZARD;
	for (int round = 0; round < ROUNDS; round++) {
		struct fit fit = { curve, reading.found_at, stretch, start_up };

		survival_curve_sum(curve);
		for (int step = 0; step < CURVE_STEPS; step++)
			fit.left[step] = exp(-curve->hazard[step]);

		double tables = observe_tables(&fit, workload);

		for (int64_t at = 0; at < promotions_traced(promotions); at++)
			observe_traced(&fit, &promotions->traced[at]);
		for (int step = 0; step < CURVE_STEPS; step++) {
			curve->evidence[step] = evidence_of(&fit, step, tables);
			if (fit.exposure[step] > 0)
				curve->hazard[step] = fmin(
					fmax(fit.deaths[step] / fit.exposure[step], LEAST_HAZARD),
					CURVE_MOST_HAZARD);
		}
	}
	survival_curve_sum(curve);
}
