// SPDX-License-Identifier: MIT
#include "model/tune/promotions.h"

#include <math.h>

#define GOLDEN_RATIO 0.6180339887498949

void promotions_take(struct promotions *promotions, struct promoted_bytes promotion,
		     int64_t uptime_ns, double clock)
{
	promotions->recent[promotions->collections++ % RECENT_PROMOTIONS] =
		(struct recent_promotion){ promotion, uptime_ns, clock };
}

/* NULL before the oldest that is kept. */
static const struct recent_promotion *before_last(const struct promotions *promotions, int64_t back)
{
	if (back >= min64(promotions->collections, RECENT_PROMOTIONS))
		return NULL;
	return &promotions->recent[(promotions->collections - 1 - back) % RECENT_PROMOTIONS];
}

/* Allocation is even between two collections, and goes on so for up to one eden after the last. */
double promotions_clock_at(const struct promotions *promotions, int64_t uptime_ns)
{
	const struct recent_promotion *later = before_last(promotions, 0);
	const struct recent_promotion *earlier;

	for (int64_t back = 1; (earlier = before_last(promotions, back)); back++) {
		if (earlier->uptime_ns <= uptime_ns) {
			double part =
				((double)uptime_ns - (double)earlier->uptime_ns) /
				fmax((double)later->uptime_ns - (double)earlier->uptime_ns, 1);

			return earlier->clock + (later->clock - earlier->clock) * fmin(part, 2);
		}
		later = earlier;
	}
	return later ? later->clock : 0;
}

/* Reservoir sampling, with an equidistributed sequence in place of random numbers. */
static void keep(struct promotions *promotions, const struct traced_promotion *traced)
{
	int64_t at = promotions->offered++;

	if (at >= MOST_TRACED_PROMOTIONS)
		at = (int64_t)(fmod((double)at * GOLDEN_RATIO, 1) * (double)promotions->offered);
	if (at < MOST_TRACED_PROMOTIONS)
		promotions->traced[at] = *traced;
}

static void take_cohort(struct promotions *promotions, const struct promoted_cohort *cohort,
			double began, double clock)
{
	struct traced_promotion sum = { 0 };
	const struct recent_promotion *recent;

	for (int64_t back = 0;
	     (recent = before_last(promotions, back)) && recent->uptime_ns >= cohort->from_ns;
	     back++) {
		const struct promoted_bytes *one = &recent->promotion;

		if (recent->uptime_ns > cohort->to_ns)
			continue;
		sum.bytes += one->bytes;
		sum.tenured += one->overflowed ? 0 : fmin(one->due, one->bytes);
		sum.hidden += one->overflowed ? one->due : 0;
		sum.due_age += one->bytes * one->due_age;
		sum.eden += one->bytes * one->eden;
		sum.waited += one->bytes * fmax(clock - recent->clock, 0);
		sum.during += one->bytes * fmax(clock - fmax(recent->clock, began), 0);
	}

	double followed = (double)cohort->promoted - (double)max64(cohort->evacuated, 0);

	/* G1 evacuates the emptiest regions first, so the rest is no fair sample. */
	if (sum.bytes <= 0 || !known(cohort->alive) || 2 * followed < (double)cohort->promoted)
		return;
	sum.due_age /= sum.bytes;
	sum.eden /= sum.bytes;
	sum.waited /= sum.bytes;
	sum.clock = clock - sum.waited;
	sum.during /= sum.bytes;
	sum.alive = sum.bytes * fmin((double)cohort->alive / followed, 1);
	keep(promotions, &sum);
}

void promotions_take_trace(struct promotions *promotions, const struct live_set *set, double began,
			   double ended)
{
	promotions->traces += live_set_cohorts(set) > 0;
	for (int at = 0; at < live_set_cohorts(set); at++)
		take_cohort(promotions, &set->cohorts[at], began, ended);
}
