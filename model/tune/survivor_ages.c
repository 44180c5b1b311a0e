// SPDX-License-Identifier: MIT
#include "model/tune/survivor_ages.h"

#include <math.h>
#include <string.h>

#include "model/policy/rules.h"

#define ASSUMED_RATE 0.75
/* Sampling and waste can give a rate over 1. Capping it at 1 would bias the mean downwards. */
#define MOST_RATE 3

/* Each age holds what is promoted each time. None is older than the last collection allows. */
static void guess_ages(double *ages, const struct workload *workload, enum age_spread spread)
{
	const struct gc_interval *interval = &workload->interval;
	int oldest = first_due(interval);

	while (oldest > 1 && workload->ages[oldest - 1] <= 0)
		oldest--;

	double rest = fmax(interval->copied - interval->promoted, 0);
	double each = interval->overflowed ? 0 : fmin(interval->promoted, rest / oldest);
	double youngest = spread == AGES_YOUNGEST ? 0.95 : 0.5;

	if (spread == AGES_EVEN)
		each = rest / oldest;
	rest = fmax(rest - each * oldest, 0);
	for (int age = 1; age <= oldest; age++) {
		double part = age < oldest ? rest * youngest : rest;

		ages[age] = each + part;
		rest -= part;
	}
}

static double due_bytes(const struct workload *workload)
{
	double due = 0;

	for (int age = first_due(&workload->interval); age < AGES; age++)
		due += workload->ages[age];
	return due;
}

/* What would survive of the bytes that are due, at the rates so far. */
static double usually_tenured(const struct workload *workload)
{
	double rate = ASSUMED_RATE;
	double tenured = 0;

	for (int age = 1; age < AGES; age++) {
		rate = survival_rate(&workload->survival, age, SURVIVAL_WHOLE_RUN, rate);
		tenured += age >= first_due(&workload->interval) ? workload->ages[age] * rate : 0;
	}
	return tenured;
}

/*
 * Two age tables in a row give each age's survival, and promotion gives it for the ages that were
 * due. Overflow is taken to hit all ages alike, as far as they have bytes that it could have
 * taken. The remaining survivors are the new cohort.
 */
static void follow_ages(struct workload *workload, const double *ages)
{
	struct gc_interval *interval = &workload->interval;
	int due_from = first_due(interval);
	double due = due_bytes(workload);
	double tenured = fmin(interval->shows_due ? MOST_RATE * due : usually_tenured(workload),
			      interval->promoted);
	double stayed = interval->copied - interval->promoted;
	double spill = interval->overflowed && stayed > 0
			       ? 1 + (interval->promoted - tenured) / stayed
			       : 1;
	double older = 0;

	for (int age = 1; age < AGES; age++) {
		double entered = workload->ages[age];

		if (entered <= 0)
			continue;
		interval->young_cohorts = age + 1;
		interval->entered[age] = (float)entered;
		if (age >= due_from && !interval->shows_due)
			continue;

		double kept = age < due_from ? ages[age + 1] / entered : 0;
		double rate = age < due_from ? fmax(kept, fmin(kept * spill, 1)) : tenured / due;

		interval->rates[age] = (float)fmin(rate, MOST_RATE);
		survival_learn(&workload->survival, age, entered, entered * interval->rates[age]);
		older += entered * interval->rates[age];
	}
	interval->from_eden = (float)fmax(interval->copied - older, 0);
}

static struct promoted_bytes promotion_of(const struct workload *workload, int64_t promoted,
					  bool overflowed)
{
	struct promoted_bytes promotion = { (double)promoted, due_bytes(workload),
					    .eden = workload->lengths[0],
					    .overflowed = overflowed };
	double since = 0;

	for (int age = 1; age < AGES; age++) {
		if (age >= first_due(&workload->interval))
			promotion.due_age += (since + workload->lengths[age] / 2) *
					     workload->ages[age] / fmax(promotion.due, 1);
		since += workload->lengths[age];
	}
	return promotion;
}

struct promoted_bytes survivor_ages_take(struct workload *workload, const struct collection *gc,
					 int64_t limit)
{
	struct gc_interval *interval = &workload->interval;
	double ages[AGES] = { 0 };
	bool overflowed = (double)gc->after.survivor >= SURVIVOR_FULL_IN_TUNE * (double)limit;

	/* The table leaves out the waste in the survivor space. */
	int64_t stayed = gc->ages.known ? ages_from(&gc->ages, 1) : gc->after.survivor;

	/* Old's growth does not show what a mixed collection promotes. */
	int64_t promoted =
		known(gc->promoted)
			? gc->promoted
			: (int64_t)(usually_tenured(workload) +
				    overflowed * workload->overflow_share * interval->allocated);

	/* A worker of Parallel's can overflow while the others' PLABs still have room. */
	overflowed |=
		gc->ages.known && interval->threshold > 0 &&
		(double)gc->promoted > MOST_RATE * due_bytes(workload) + 0.05 * (double)stayed &&
		2 * gc->after.survivor > limit;
	interval->room = overflowed ? (float)stayed : interval->survivor;
	if (overflowed) {
		workload->overflow_used += (double)stayed;
		workload->overflow_capacity += (double)limit;
	}
	interval->copied = (float)(stayed + promoted);
	interval->promoted = (float)promoted;
	interval->overflowed = overflowed;
	interval->shows_due = !overflowed && known(gc->promoted);
	interval->guesses_threshold = !known(workload->threshold);
	interval->pause_ns = (float)known_or(gc->pause_ns, 0);
	workload->with_ages += gc->ages.known;
	/* With no threshold known, estimate it by Little's law: survivors over promotion. */
	if (interval->guesses_threshold &&
	    (traits_of(&workload->jvm)->has_size_policy ||
	     stayed > rule_desired_survivor(&workload->jvm, limit) / 2))
		interval->threshold = (float)min64(max64(stayed / (promoted + 1), 1),
						   workload->jvm.max_threshold);
	for (int age = 1; gc->ages.known && age < AGES; age++)
		ages[age] = (double)gc->ages.bytes[age];
	if (!gc->ages.known)
		guess_ages(ages, workload, AGES_USUAL);

	struct promoted_bytes promotion = promotion_of(workload, promoted, overflowed);

	follow_ages(workload, ages);
	if (known(gc->promoted))
		workload->overflow_share =
			overflowed ? fmax(promotion.bytes - usually_tenured(workload), 0) /
					     interval->allocated
				   : 0;
	memcpy(workload->ages, ages, sizeof(ages));
	return promotion;
}

void survivor_ages_clear(struct gc_interval *interval)
{
	interval->young_cohorts = 1;
	for (int age = 0; age < AGES; age++) {
		interval->rates[age] = NAN;
		interval->entered[age] = 0;
	}
}

/* A log need not show MaxTenuringThreshold. Under a known one, few survivors mean that it holds. */
static bool may_promote_at_once(const struct workload *workload)
{
	const struct gc_interval *interval = &workload->interval;

	return interval->guesses_threshold &&
	       (!known(workload->flags.max_threshold) ||
		interval->threshold < (float)workload->jvm.max_threshold);
}

void survivor_ages_respread(struct workload *workload, enum age_spread spread)
{
	struct gc_interval *interval = &workload->interval;

	workload->survival = (struct survival){ 0 };
	memset(workload->ages, 0, sizeof(workload->ages));
	for (int64_t at = 0; at < workload->count; at++) {
		double ages[AGES] = { 0 };

		*interval = workload->intervals[at];
		if (spread == AGES_YOUNGEST && may_promote_at_once(workload))
			interval->threshold = fminf(interval->threshold, 1);
		if (interval->copied > 0) {
			survivor_ages_clear(interval);
			guess_ages(ages, workload, spread);
			follow_ages(workload, ages);
		}
		if (interval->survived > 0)
			memcpy(workload->ages, ages, sizeof(ages));
		else
			memset(workload->ages, 0, sizeof(ages));
		workload->intervals[at] = *interval;
	}
}
