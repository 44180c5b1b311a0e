// SPDX-License-Identifier: MIT
#include "model/tune/lifetimes.h"

#include <math.h>
#include <stdlib.h>

#define LEAST_OBSERVATIONS 3
#define UNSEEN_DECAY 0.5
/* What it takes to scan the roots of even a small program. */
#define LEAST_PAUSE_NS 200e3
/* Where no full collection was seen. It follows every pointer three times. */
#define FULL_OVER_COPY 1.5
#define LEAST_FULL_NS_A_BYTE 0.7

static const struct assumptions {
	double decay_times;
	double decay_plus;
	double least_far_decay;
	double exponent_times;
	double fixed_times; /* of the part of a pause that does not depend on copying */
	double full_times;
	double kept_unseen; /* of what old gains, where its collections do not tell */
	double kept_least;
} guesses[GUESSES] = {
	[GUESS_LIKELY] = { 1, 0, 0.8, 1, 1, 1, 0.7, 0.05 },
	[GUESS_SHORT] = { 2, 0.3, 1.5, 1.3, 2, 0.6, 0.3, 0 },
	[GUESS_LONG] = { 0.25, 0, 0, 0.7, 0.5, 1.7, 1, 0.2 },
};

static bool is_seen(const struct age_survival *seen)
{
	return seen->count >= LEAST_OBSERVATIONS && seen->survived > 0;
}

/* The power law's exponent, fitted to the oldest ages seen, since the youngest are untypical. */
static double seen_decay(const struct workload *workload)
{
	double fall = 0;
	double span = 0;

	for (int age = MAX_AGE; age >= 1 && span < M_LN2; age--) {
		const struct age_survival *seen = &workload->survival.ages[age];

		if (is_seen(seen)) {
			fall += log(seen->entered / seen->survived);
			span += log((age + 1.0) / age);
		}
	}
	return span > 0 ? fmax(fall / span, 0) : UNSEEN_DECAY;
}

static void infer_survival(struct lifetimes *lifetimes)
{
	const struct workload *workload = lifetimes->workload;
	double usual[AGES];
	double first = 1;
	double second = 0;

	for (int age = 1; age < AGES; age++) {
		usual[age] = pow(age / (age + 1.0), lifetimes->decay);
		if (is_seen(&workload->survival.ages[age]))
			usual[age] = survival_rate(&workload->survival, age, SURVIVAL_WHOLE_RUN, 0);
	}
	for (int64_t at = 0; at < workload->count; at++) {
		const struct gc_interval *interval = &workload->intervals[at];
		float *alive = lifetimes->cohorts[at].alive;
		double due_rate = usual[first_due(interval)];

		alive[1] = (float)fmax(interval->from_eden - interval->unseen * due_rate, 0);
		for (int age = 1; age < AGES; age++) {
			double rate = at + age < workload->count
					      ? workload->intervals[at + age].rates[age]
					      : NAN;

			alive[age + 1] = (float)(alive[age] * (isnan(rate) ? usual[age] : rate));
		}
		first += alive[1];
		second += alive[2];
	}
	lifetimes->near_exponent =
		fmin(log2(1 + second / first) * lifetimes->assumed->exponent_times, 1);
}

/* An interval's live data is what the next collection of old found, or else a share of growth. */
static void infer_live(struct lifetimes *lifetimes)
{
	const struct workload *workload = lifetimes->workload;
	double kept = workload->old_collections > 1
			      ? fmin(workload->kept_share + lifetimes->assumed->kept_least, 1)
			      : lifetimes->assumed->kept_unseen;
	double next = NAN;

	lifetimes->most_live = (double)workload->most_live;
	lifetimes->is_live_measured = workload->full_bytes > 0;
	for (int64_t at = workload->count - 1; at >= 0; at--) {
		const struct gc_interval *interval = &workload->intervals[at];
		double base = isnan(interval->live) ? (double)workload->first_old : interval->live;

		if (interval->old_collections > (at ? interval[-1].old_collections : 0))
			next = interval->live;

		double live =
			fmin(isnan(next) ? base + kept * fmax(interval->used - base, 0) : next,
			     interval->used);

		lifetimes->cohorts[at].live = (float)live;
		lifetimes->most_live = fmax(lifetimes->most_live, live);
	}
}

/* A least squares fit of pause to bytes copied. A poor fit is why the intercept is clamped. */
static void infer_pauses(struct lifetimes *lifetimes)
{
	const struct workload *workload = lifetimes->workload;
	const struct gc_interval *end = workload->intervals + workload->count;
	double count = 0;
	double bytes = 1;
	double ns = 0;
	double square = 0;
	double product = 0;

	for (const struct gc_interval *interval = workload->intervals; interval < end; interval++) {
		count += interval->pause_ns > 0;
		bytes += interval->copied;
		ns += interval->pause_ns;
		square += (double)interval->copied * interval->copied;
		product += (double)interval->copied * interval->pause_ns;
	}
	count = fmax(count, 1);

	double slope = (product - bytes * ns / count) / fmax(square - bytes * bytes / count, 1);
	double fitted = fmin(fmax(1 - slope * bytes / fmax(ns, 1), 0.05), 0.25);
	double fixed = fmax(fitted, fmin(LEAST_PAUSE_NS * count / fmax(ns, 1), 0.45)) *
		       lifetimes->assumed->fixed_times;

	lifetimes->pause_ns = fixed * ns / count;
	lifetimes->copy_ns = (1 - fixed) * ns / bytes;
	for (int64_t at = 0; at < workload->count; at++) {
		const struct gc_interval *interval = &workload->intervals[at];
		double usual_ns = lifetimes->pause_ns + lifetimes->copy_ns * interval->copied;

		lifetimes->cohorts[at].pause_factor =
			interval->pause_ns > 0 ? (float)(interval->pause_ns / usual_ns) : 1;
	}
	lifetimes->full_ns =
		workload->full_bytes > 0
			? workload->full_ns / workload->full_bytes
			: fmax(fmin(lifetimes->copy_ns, 3) * FULL_OVER_COPY, LEAST_FULL_NS_A_BYTE) *
				  lifetimes->assumed->full_times;
	lifetimes->cycle_ns =
		workload->cycles ? workload->cycle_ns / (double)workload->cycles : ns / count;
}

bool lifetimes_infer(struct lifetimes *lifetimes, const struct workload *workload, enum guess guess)
{
	double clock = 0;

	*lifetimes = (struct lifetimes){ workload, guess, &guesses[guess],
					 calloc(workload->count, sizeof(struct cohort)),
					 seen_decay(workload) * guesses[guess].decay_times +
						 guesses[guess].decay_plus };
	if (!lifetimes->cohorts)
		return false;
	for (int64_t at = 0; at < workload->count; at++)
		lifetimes->cohorts[at].end = clock += workload->intervals[at].allocated;
	infer_survival(lifetimes);
	infer_live(lifetimes);
	infer_pauses(lifetimes);
	return true;
}

static double alive_of(const struct lifetimes *lifetimes, int64_t at, int64_t age)
{
	const float *alive = lifetimes->cohorts[at].alive;
	/* Far from what was seen, most programs' objects do die. */
	double decay = fmax(lifetimes->decay, lifetimes->assumed->least_far_decay);

	return age <= AGES ? alive[age]
			   : alive[AGES] * powf((float)AGES / (float)age, (float)decay);
}

double lifetimes_alive(struct history_cursor *cursor, double distance)
{
	const struct lifetimes *lifetimes = cursor->lifetimes;
	const struct gc_interval *intervals = lifetimes->workload->intervals;

	for (; cursor->age <= cursor->from; cursor->age++) {
		int64_t at = cursor->from - cursor->age;
		double alive = alive_of(lifetimes, at, cursor->age + 1);
		double part = (distance - cursor->distance) / intervals[at].allocated;

		/* Extrapolated survivors must fit in the live data. */
		if (cursor->age >= intervals[cursor->from].young_cohorts)
			alive = fmin(alive, lifetimes->cohorts[cursor->from].live - cursor->alive);
		if (alive < 0)
			break;
		if (part < 1)
			return cursor->alive +
			       alive * (cursor->age ? part : pow(part, lifetimes->near_exponent));
		cursor->distance += intervals[at].allocated;
		cursor->alive += alive;
	}
	return cursor->alive;
}
