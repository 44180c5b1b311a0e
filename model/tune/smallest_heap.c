// SPDX-License-Identifier: MIT
#include "model/tune/smallest_heap.h"

#include <math.h>
#include <stdlib.h>

#include "model/analysis/pauses.h"

#define LEAST_HEAP (8 * MB)
#define STEP 1.06
#define USUAL_SURVIVOR_RATIO 8
/* Failures come and go from one size to the next, so this many sizes in a row must be free. */
#define CLEAR_SIZES 3
/* An extreme guess has so many even in a roomy heap. */
#define STRAY_FAILURES 2.5
/* G1 copies into whole regions: with fewer, it fails even when little is live. */
#define LEAST_REGIONS 32
/* A replay is given up once its pauses take this many times as long as the program's work. */
#define MOST_SLOWDOWN 4

static double work_ns(const struct tuner *tuner)
{
	const struct totals *totals = &tuner->workload->totals;

	return fmax((double)(totals_elapsed_ns(totals) - totals->pause_ns), 1);
}

double smallest_heap_gc_percent(const struct tuner *tuner, const struct what_if *what_if)
{
	double pause_ns = (double)what_if->figures[FIGURE_PAUSE_NS].likely;

	return 100 * pause_ns / (pause_ns + work_ns(tuner));
}

static double requested_fulls(const struct workload *workload)
{
	double count = 0;

	for (int64_t at = 0; at < workload->count; at++)
		count += workload->intervals[at].kind == GC_INTERVAL_REQUESTED;
	return count * (double)workload->seen / (double)workload->count;
}

static bool runs_well(const struct workload *workload, double young, double full, double failures)
{
	double needed = full - 1.05 * requested_fulls(workload);

	return failures < 0.5 &&
	       needed < (traits_of(&workload->jvm)->marks_concurrently ? 0.5 : young / 2 + 0.5);
}

/* The generations take their default shares, so that the run's own sizes do not matter. */
static const char *size_heap(struct proposal *proposal, struct candidate_heap *heap,
			     const struct tuner *tuner, int64_t bytes)
{
	struct settings *changes = &proposal->changes;

	settings_init(changes);
	changes->max_heap = changes->initial_heap = bytes;
	if (has_regions(tuner->workload)) {
		changes->young = tuner_fixes_young(tuner) ? DEFAULT_YOUNG : UNKNOWN;
	} else {
		changes->young = round_down(bytes / 3, MB);
		if (tuner->settings.survivor_ratio < USUAL_SURVIVOR_RATIO &&
		    !size_policy_is_on(&tuner->workload->jvm))
			changes->survivor_ratio = USUAL_SURVIVOR_RATIO;
	}
	return tuner_heap(tuner, changes, heap);
}

/* G1's failures hang on small differences in what survives, so the other guesses count too. */
static bool has_few_failures(const struct what_if *what_if)
{
	for (enum guess guess = 0; guess < GUESSES; guess++)
		if (what_if->guesses[guess].figures[FIGURE_FAILURES] > STRAY_FAILURES)
			return false;
	return true;
}

/* A low pause goal keeps young small only while pauses are slow, so no heap may rely on it. */
static bool fits_default_goal(const struct tuner *tuner, struct settings changes)
{
	struct candidate_heap heap;
	struct what_if what_if;

	changes.pause_goal_ms = G1_PAUSE_GOAL_MS;
	if (tuner->recorded.sizing.settings.pause_goal_ms >= G1_PAUSE_GOAL_MS ||
	    tuner_heap(tuner, &changes, &heap))
		return true;
	what_if_make(&what_if, tuner, &heap, MOST_SLOWDOWN * work_ns(tuner));
	return has_few_failures(&what_if);
}

static bool fits(struct proposal *proposal, const struct tuner *tuner, int64_t bytes)
{
	struct what_if *what_if = &proposal->what_if;
	const double *likely = what_if->guesses[GUESS_LIKELY].figures;
	struct candidate_heap heap;

	if (size_heap(proposal, &heap, tuner, bytes) ||
	    !room_holds_live_data(tuner, &heap, GUESS_LIKELY) ||
	    !room_outgrows_failures(tuner, &heap))
		return false;
	what_if_make(what_if, tuner, &heap, MOST_SLOWDOWN * work_ns(tuner));
	if (what_if->may_run_out || !runs_well(tuner->workload, likely[FIGURE_YOUNG],
					       likely[FIGURE_FULL], likely[FIGURE_FAILURES]))
		return false;
	return !has_regions(tuner->workload) ||
	       (heap.sizing.jvm.max_heap >= LEAST_REGIONS * heap.sizing.jvm.region &&
		has_few_failures(what_if) && fits_default_goal(tuner, proposal->changes));
}

static int64_t next_size(int64_t bytes)
{
	return search_round_size((double)bytes * STEP, 2 * MB);
}

static int64_t low_overhead_heap(const struct tuner *tuner, int64_t from, int64_t most)
{
	struct proposal proposal;

	for (int64_t bytes = from; bytes <= most; bytes = next_size(next_size(bytes)))
		if (fits(&proposal, tuner, bytes) &&
		    smallest_heap_gc_percent(tuner, &proposal.what_if) < HIGH_GC_PERCENT)
			return bytes;
	return UNKNOWN;
}

static bool run_ran_well(const struct tuner *tuner)
{
	struct what_if observed;
	const struct range *figures = observed.figures;

	what_if_observed(&observed, tuner);
	return runs_well(tuner->workload, (double)figures[FIGURE_YOUNG].likely,
			 (double)figures[FIGURE_FULL].likely,
			 (double)figures[FIGURE_FAILURES].likely);
}

static void search_sizes(struct smallest_heap *smallest, const struct tuner *tuner)
{
	struct proposal *first = &smallest->proposal;
	int64_t now = tuner->settings.max_heap;
	bool ran_well = run_ran_well(tuner);
	int64_t below = UNKNOWN;
	int clear = 0;
	struct proposal tried;
	struct candidate_heap heap;

	for (int64_t bytes = search_round_size(
		     fmax(tuner->lifetimes[GUESS_LIKELY].most_live, LEAST_HEAP), 2 * MB);
	     bytes <= MOST_HEAP_GROWTH * now && clear < CLEAR_SIZES; bytes = next_size(bytes)) {
		if (!fits(&tried, tuner, bytes)) {
			clear = 0;
			below = bytes;
		} else if (!clear++) {
			*first = tried;
		}
	}
	first->is_found = clear == CLEAR_SIZES;
	smallest->is_furthest = known(below) && size_heap(&tried, &heap, tuner, below);
	if (ran_well && (!first->is_found || first->changes.max_heap >= now)) {
		search_propose_no_change(first, tuner);
		first->is_found = true;
		smallest->is_furthest = false;
	}
	smallest->low_overhead =
		first->is_found &&
				smallest_heap_gc_percent(tuner, &first->what_if) >= HIGH_GC_PERCENT
			? low_overhead_heap(tuner,
					    next_size(first->what_if.heap.sizing.jvm.max_heap),
					    MOST_HEAP_GROWTH * now)
			: UNKNOWN;
}

/* The measurements bound live data that has settled, so no guess may take it beyond them. */
static bool bound_live_data(struct lifetimes *lifetimes, const struct live_verdict *live)
{
	const struct workload *workload = lifetimes->workload;
	const struct cohort *unbounded = lifetimes->cohorts;
	int64_t most = live->most - live->humongous;

	lifetimes->cohorts = calloc(workload->count, sizeof(*unbounded));
	lifetimes->most_live = (double)live->most;
	for (int64_t at = 0; lifetimes->cohorts && at < workload->count; at++) {
		struct cohort *cohort = &lifetimes->cohorts[at];

		*cohort = unbounded[at];
		cohort->live = fminf(cohort->live, (float)most + workload->intervals[at].humongous);
		lifetimes->most_live = fmax(lifetimes->most_live, cohort->live);
	}
	return lifetimes->cohorts;
}

void smallest_heap_find(struct smallest_heap *smallest, const struct tuner *tuner,
			const struct live_verdict *live)
{
	struct tuner settled = *tuner;
	bool has_memory = true;

	*smallest = (struct smallest_heap){ 0 };
	for (enum guess guess = 0; guess < GUESSES; guess++)
		has_memory &= bound_live_data(&settled.lifetimes[guess], live);
	if (has_memory)
		search_sizes(smallest, &settled);
	for (enum guess guess = 0; guess < GUESSES; guess++)
		free(settled.lifetimes[guess].cohorts);
}
