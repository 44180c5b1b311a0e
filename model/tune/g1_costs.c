// SPDX-License-Identifier: MIT
#include "model/tune/g1_costs.h"

#include <stdlib.h>

#define FITTED_PAUSES 256
/* Neighbouring pauses share their noise, so many of them weigh no more than this. */
#define INDEPENDENT_PAUSES 12
#define FIXED_STEPS 16
#define EDEN_STEPS 7
#define WARM_UP_PARTS 4
#define LEAST_LIVE_SIZES 3
/* The usual size of humongous objects' regions, over their own. */
#define LAST_REGIONS 1.25
/* The priors: a log-normal fixed time, and a normal share of the rest that goes by eden's size. */
#define LEAST_USUAL_FIXED_NS (600.0 * MICROSECOND)
#define USUAL_FIXED_SHARE 0.04
#define FIXED_LOG_DEVIATION 0.9
#define USUAL_EDEN_SHARE 0.15
#define EDEN_SHARE_DEVIATION 0.2
/* The pauses of a run that copies next to nothing do not show what copying costs. */
#define MOST_NS_A_COPIED_BYTE 10
/* Without a clock in the source. */
#define USUAL_NS_A_BYTE 2
/* Where the run had no marking. Fewer threads mark than copy, and they go over the data twice. */
#define LEAST_MARKING_NS (10.0 * MILLISECOND)
#define MARKING_OVER_COPY 2
/* The weight of what is assumed of old's garbage, against the markings that showed it. */
#define PRIOR_MARKINGS 0.2

static const struct g1_assumptions {
	double speed; /* a factor on all times, as a rerun's differ */
	double fixed_times;
	double marking_times;
	double empty_unseen;
	double turnover; /* see vary_humongous() */
	double higher_peaks;
} guesses[GUESSES] = {
	[GUESS_LIKELY] = { 1, 1, 1, 0.5, 2, 0.3 },
	[GUESS_SHORT] = { 0.75, 0.6, 0.5, 0.9, 0, 0 },
	[GUESS_LONG] = { 1.45, 1.6, 2, 0.1, INFINITY, 0.8 },
};

/* Evenly spread young pauses that did not fail. */
struct pause_sample {
	const struct gc_interval *intervals[FITTED_PAUSES];
	int count;
	double ns; /* these are means */
	double copied;
	double eden;
};

static void sample_pauses(struct pause_sample *sample, const struct workload *workload)
{
	int64_t stride = divide_up(workload->count, FITTED_PAUSES) | 1;

	*sample = (struct pause_sample){ .copied = 1, .eden = 1 };
	for (int64_t at = 0; at < workload->count; at += stride) {
		const struct gc_interval *interval = &workload->intervals[at];

		if (interval->pause_ns <= 0)
			continue;
		sample->intervals[sample->count++] = interval;
		sample->ns += (interval->pause_ns - sample->ns) / sample->count;
		sample->copied += (interval->copied + 1 - sample->copied) / sample->count;
		sample->eden += (interval->allocated - sample->eden) / sample->count;
	}
}

/* The costs that give the mean pause. An eden of less than a region explains little of it. */
static struct g1_pause_costs split(const struct pause_sample *sample, double fixed_ns,
				   double eden_share)
{
	double eden_ns = (sample->ns - fixed_ns) * eden_share * fmin(sample->eden / MB, 1);
	double copy_ns =
		fmin(sample->ns - fixed_ns - eden_ns, MOST_NS_A_COPIED_BYTE * sample->copied);

	return (struct g1_pause_costs){ sample->ns - eden_ns - copy_ns, copy_ns / sample->copied,
					eden_ns / sample->eden };
}

static double factor_of(struct g1_pause_costs costs, const struct gc_interval *interval)
{
	return interval->pause_ns / g1_young_ns(costs, interval->allocated, interval->copied);
}

/* The logarithm of the error counts, and so do its steps, in which the drift of a host cancels. */
static double misfit(const struct pause_sample *sample, struct g1_pause_costs costs)
{
	double sum = 0;
	double before = 0;

	for (int i = 0; i < sample->count; i++) {
		double error = log(factor_of(costs, sample->intervals[i]));

		sum += fabs(error) + (i ? fabs(error - before) : 0);
		before = error;
	}
	return sum / sample->count + 0.01;
}

/* The posterior mean on a grid. Eden and survivors often grow in step, and then the priors decide.
 */
static struct g1_pause_costs fit_pauses(const struct workload *workload, double fixed_times)
{
	struct pause_sample sample;
	double weights = 0;
	double log_fixed = 0;
	double eden_share = 0;

	sample_pauses(&sample, workload);
	if (!sample.count)
		return (struct g1_pause_costs){ LEAST_USUAL_FIXED_NS, 1, 0 };

	double usual =
		fmin(fmax(LEAST_USUAL_FIXED_NS, USUAL_FIXED_SHARE * sample.ns), sample.ns / 2);

	for (int step = 0; step < FIXED_STEPS * EDEN_STEPS; step++) {
		double fixed_ns = 0.9 * sample.ns * pow(0.7, step % FIXED_STEPS);
		double share = 0.1 * floor((double)step / FIXED_STEPS);
		double surprise = pow(log(fixed_ns / usual) / FIXED_LOG_DEVIATION, 2) +
				  pow((share - USUAL_EDEN_SHARE) / EDEN_SHARE_DEVIATION, 2);
		double weight =
			exp(-surprise / 2) * pow(misfit(&sample, split(&sample, fixed_ns, share)),
						 -fmin(sample.count, INDEPENDENT_PAUSES));

		weights += weight;
		log_fixed += weight * log(fixed_ns);
		eden_share += weight * share;
	}
	return split(&sample, fmin(exp(log_fixed / weights) * fixed_times, 0.9 * sample.ns),
		     eden_share / weights);
}

static double ns_a_byte(const struct workload *workload)
{
	double ns = 0;
	double bytes = 0;

	for (int64_t at = 0; at < workload->count; at++) {
		const struct gc_interval *interval = &workload->intervals[at];

		if (interval->g1.mutator_ns >= 0) {
			ns += interval->g1.mutator_ns;
			bytes += interval->allocated;
		}
	}
	return ns > 0 ? ns / bytes : USUAL_NS_A_BYTE;
}

static void place_points(struct g1_costs *costs, const struct lifetimes *lifetimes, double speed)
{
	const struct workload *workload = lifetimes->workload;
	double pace = ns_a_byte(workload);
	struct g1_point point = { 0 };

	for (int64_t at = 0; at < costs->count; at++) {
		const struct gc_interval *interval = &workload->intervals[at];
		double ns = interval->g1.mutator_ns;

		point.at[G1_EDEN_BYTES] = lifetimes->cohorts[at].end;
		point.at[G1_MUTATOR_NS] += ns > 0 ? ns : pace * interval->allocated;
		point.at[G1_HUMONGOUS_BYTES] += interval->g1.humongous_allocated;
		point.pause_factor =
			(float)(speed *
				(interval->pause_ns > 0 ? factor_of(costs->young, interval) : 1));
		point.live_humongous = interval->g1.humongous;
		costs->points[at] = point;
	}
}

static double old_of(const struct gc_interval *interval)
{
	return interval->used - interval->survived - interval->humongous;
}

/* A failed evacuation makes whole regions of eden old, and all but their survivors is garbage. */
static void bound_live(struct g1_costs *costs, const struct workload *workload)
{
	double garbage = 0;

	for (int64_t at = 0; at < costs->count; at++) {
		const struct gc_interval *interval = &workload->intervals[at];
		const struct gc_interval *before = at ? interval - 1 : interval;
		double grown = old_of(interval) - old_of(before);

		if (grown < 0)
			garbage = fmax(garbage + grown, 0);
		else if (interval->g1.failed)
			garbage += fmax(grown - interval->from_eden - before->survived, 0);
		costs->points[at].most_live =
			(float)(old_of(interval) + interval->survived - garbage);
	}
}

/* With their last regions. INFINITY where too few live sizes were measured. */
static double most_live_humongous(const struct lifetimes *lifetimes)
{
	const struct live_sizes *live = &lifetimes->workload->live_sizes;
	double most = 0;

	if (live->measured < LEAST_LIVE_SIZES || lifetimes->guess == GUESS_LONG)
		return INFINITY;
	for (int i = 0; i < live->count; i++)
		if (!live->sizes[i].is_bound)
			most = fmax(most, (double)live->sizes[i].humongous);
	return most * LAST_REGIONS;
}

/* Where only marking frees them, what is live is at most what the next marking left. */
static void find_live_humongous(struct g1_costs *costs, const struct lifetimes *lifetimes)
{
	const struct workload *workload = lifetimes->workload;
	float most = (float)most_live_humongous(lifetimes);

	for (int64_t at = 0; at < costs->count && !costs->reclaims_early; at++)
		costs->points[at].live_humongous = fminf(costs->points[at].live_humongous, most);
	for (int64_t at = costs->count - 2; at >= 0 && !costs->reclaims_early; at--) {
		const struct g1_interval *next = &workload->intervals[at + 1].g1;
		struct g1_point *point = &costs->points[at];

		point->live_humongous =
			fminf(point->live_humongous,
			      next->freed_humongous ? next->humongous : point[1].live_humongous);
	}
}

/*
 * The humongous bytes that are always live may be lasting objects, or a queue of those that come
 * and go. A queue's size varies, so `turnover` times the variation is taken to be in one. Pauses
 * only sample that size, so its peaks are higher than they show.
 */
static void vary_humongous(struct g1_costs *costs, const struct g1_assumptions *assumed)
{
	double least = INFINITY;
	double most = 0;

	for (int64_t at = costs->count / WARM_UP_PARTS; at < costs->count; at++) {
		least = fmin(least, costs->points[at].live_humongous);
		most = fmax(most, costs->points[at].live_humongous);
	}
	costs->standing_humongous = fmax(least - assumed->turnover * (most - least + 1), 0);
	for (int64_t at = 0; at < costs->count; at++) {
		float *live = &costs->points[at].live_humongous;

		*live += (float)(assumed->higher_peaks * fmax(*live - (least + most) / 2, 0));
	}
}

/* A step that is too short for a second object is one. Else the usual rate is taken off. */
static void size_humongous(struct g1_costs *costs, const struct workload *workload)
{
	const struct g1_point *last = &costs->points[costs->count - 1];
	double rate = last->at[G1_HUMONGOUS_BYTES] / last->at[G1_MUTATOR_NS];
	double region = (double)max64(workload->jvm.region, MB);

	costs->size_count = workload->g1.step_count ?: 1;
	for (int i = 0; i < costs->size_count; i++) {
		const struct humongous_step *step = &workload->g1.steps[i];
		double others = rate * step->ns;
		bool is_one = others < step->bytes / 2 || step->bytes <= region;
		double regions = fmax(round((step->bytes - (is_one ? 0 : others)) / region), 1);

		/* Its last region is half full, and it takes more than half of its first. */
		costs->sizes[i] = fmax(regions - 0.5, 0.75) * region;
		costs->is_sized[i] = is_one;
	}
}

static void learn_marking(struct g1_costs *costs, const struct g1_workload *g1,
			  const struct g1_assumptions *assumed)
{
	double markings = (double)g1->markings;
	double freed = g1->freed_by_marking + g1->freed_by_mixing;

	costs->marking_ns = assumed->marking_times *
			    (g1->timed_markings ? g1->marking_ns / (double)g1->timed_markings
						: LEAST_MARKING_NS);
	if (!g1->timed_markings)
		costs->marked_byte_ns =
			assumed->marking_times * MARKING_OVER_COPY * costs->young.copied_byte_ns;
	costs->marking_pause_ns = assumed->speed * (markings > 0 ? g1->marking_pause_ns / markings
								 : 4 * costs->young.fixed_ns *
									   assumed->marking_times);
	costs->empty_share = assumed->empty_unseen;
	if (freed > 0)
		costs->empty_share += (g1->freed_by_marking / freed - costs->empty_share) *
				      markings / (markings + PRIOR_MARKINGS);
	else if (g1->garbage > 0)
		costs->empty_share += (g1->garbage_apart / g1->garbage - costs->empty_share) /
				      (1 + PRIOR_MARKINGS);
}

void *g1_costs_learn(const struct lifetimes *lifetimes)
{
	const struct workload *workload = lifetimes->workload;
	const struct g1_assumptions *assumed = &guesses[lifetimes->guess];
	struct g1_costs *costs =
		calloc(1, sizeof(*costs) + workload->count * sizeof(*costs->points));

	if (!costs)
		return NULL;
	costs->count = workload->count;
	costs->young = fit_pauses(workload, assumed->fixed_times);
	costs->slack_regions =
		workload->g1.slack_regions / fmax((double)workload->g1.slack_samples, 1);
	costs->reclaims_early =
		2 * workload->g1.humongous_freed_early >= workload->g1.humongous_freed;
	costs->early_share = fmin(
		workload->g1.humongous_freed_early / fmax(workload->g1.humongous_allocated, 1), 1);
	place_points(costs, lifetimes, assumed->speed);
	bound_live(costs, workload);
	find_live_humongous(costs, lifetimes);
	vary_humongous(costs, assumed);
	size_humongous(costs, workload);
	learn_marking(costs, &workload->g1, assumed);
	return costs;
}

double g1_convert(const struct g1_costs *costs, double value, enum g1_axis from, enum g1_axis to)
{
	static const struct g1_point origin;
	int64_t low = 0;
	int64_t high = costs->count - 1;

	/* Eden and time go on past the end, at the last interval's pace. */
	if (from == G1_HUMONGOUS_BYTES && value > costs->points[high].at[from])
		return INFINITY;
	while (low < high) {
		int64_t middle = (low + high) / 2;

		if (costs->points[middle].at[from] < value)
			low = middle + 1;
		else
			high = middle;
	}

	const double *start = (low ? &costs->points[low - 1] : &origin)->at;
	const double *end = costs->points[low].at;

	return start[to] +
	       (value - start[from]) * (end[to] - start[to]) / fmax(end[from] - start[from], 1);
}
