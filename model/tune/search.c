// SPDX-License-Identifier: MIT
#include "model/tune/search.h"

#include <math.h>

#define ROUNDS 3
/* Under the likeliest guess. Reruns often fail to show a smaller one. */
#define LEAST_GAIN (1.0 / 3)
/* For an old that is known to be too small. */
#define LEAST_GAIN_IN_OLD 0.2
#define CLEARLY_FEWER 0.8
/* The least share of the cost that a change of flags must save. */
#define LEAST_STEP 0.08
/* The same for one that takes a decision away from the JVM. */
#define LEAST_OVERRIDE_STEP 0.2
#define FAILURE_PENALTY 0.2
/* Of the pause time. With less in full collections, old has no need of young's room. */
#define LEAST_FULL_SHARE 0.25
/* A worst pause below this varies more from run to run than with any flag. */
#define GOOD_PAUSE_NS (10 * MILLISECOND)
/* From about here, references take twice the bytes, and the run says nothing of that. */
#define MOST_COMPRESSED_HEAP (31 * GB)

struct search {
	const struct tuner *tuner;
	enum goal goal;
	struct proposal *best;
	double cost;
	struct needs needs;
	double least_step; /* where that is more than LEAST_STEP */
	bool fixes_sizes;  /* Parallel: with adaptive sizing turned off */
};

/* Against the unchanged flags under the same guess, so that the guess's own error cancels. */
static double ratio(const struct search *search, const struct what_if *what_if, enum guess guess)
{
	const struct replayed *now = &what_if->guesses[guess];
	const struct replayed *then = &search->tuner->unchanged.guesses[guess];
	double total = (now->figures[FIGURE_PAUSE_NS] + now->deferred_ns) /
		       fmax(then->figures[FIGURE_PAUSE_NS] + then->deferred_ns, 1);
	double worst =
		0.9 * now->figures[FIGURE_WORST_NS] / fmax(then->figures[FIGURE_WORST_NS], 1);

	if (now->figures[FIGURE_FAILURES] > then->figures[FIGURE_FAILURES])
		total += FAILURE_PENALTY;
	return search->goal == GOAL_THROUGHPUT ? total : worst + 0.1 * total;
}

static double worst_ratio(const struct search *search, const struct what_if *what_if)
{
	double worst = 0;

	for (enum guess guess = 0; guess < GUESSES; guess++)
		worst = fmax(worst, ratio(search, what_if, guess));
	return worst;
}

double search_gain(const struct tuner *tuner, const struct what_if *what_if, enum figure figure)
{
	struct what_if observed;

	what_if_observed(&observed, tuner);

	double now = (double)what_if->figures[figure].likely;
	double replayed = (double)tuner->unchanged.figures[figure].likely;
	double real = (double)observed.figures[figure].likely;

	/* Against the nearer baseline, so that the replay's own error does not count as a change.
	 */
	return 1 - now / fmax(fmin(fmax(now, fmin(replayed, real)), fmax(replayed, real)), 1);
}

bool search_lessens(const struct tuner *tuner, const struct what_if *what_if, enum figure figure)
{
	return figure != FIGURE_PAUSE_NS && figure != FIGURE_WORST_NS &&
	       what_if->guesses[GUESS_LIKELY].figures[figure] + 1 <
		       CLEARLY_FEWER * (tuner->unchanged.guesses[GUESS_LIKELY].figures[figure] + 1);
}

/* That a smaller young copies less is a gain in replays that reruns do not show. */
static bool shrinks_young_in_vain(const struct search *search, const struct sizing *now)
{
	const struct workload *workload = search->tuner->workload;
	const struct sizing *then = &search->tuner->recorded.sizing;

	return search->goal == GOAL_THROUGHPUT && !has_regions(workload) &&
	       now->max_young < then->max_young && now->jvm.max_heap >= then->jvm.max_heap &&
	       !search->needs.old_bytes && !workload->totals.failures &&
	       workload->full_ns < LEAST_FULL_SHARE * (double)workload->totals.pause_ns;
}

static void try(struct search *search, const struct settings *changes)
{
	const struct tuner *tuner = search->tuner;
	double then_ns = tuner->unchanged.guesses[GUESS_LONG].figures[FIGURE_PAUSE_NS];
	struct candidate_heap heap;
	struct what_if what_if;

	if (tuner_heap(tuner, changes, &heap) ||
	    !room_meets_needs(tuner, &search->needs, &heap.sizing) || !room_is_kept(tuner, &heap) ||
	    shrinks_young_in_vain(search, &heap.sizing))
		return;
	what_if_make(&what_if, tuner, &heap,
		     heap.sizing.jvm.max_heap < tuner->settings.max_heap ? INFINITY : 3 * then_ns);

	double worst = worst_ratio(search, &what_if);
	double cost = worst > 1 ? worst : (3 * ratio(search, &what_if, GUESS_LIKELY) + worst) / 4;

	if (what_if.may_run_out || cost > search->cost * (1 - fmax(search->least_step, LEAST_STEP)))
		return;
	search->cost = cost;
	search->best->changes = *changes;
	search->best->what_if = what_if;
}

static void set_heap(const struct search *search, struct settings *changes, int64_t heap)
{
	changes->max_heap = changes->initial_heap = heap;
	if (search->fixes_sizes) {
		changes->adaptive = 0;
		changes->survivor_ratio = known_or(changes->survivor_ratio, 6);
	}
}

int64_t search_round_size(double bytes, int64_t least_step)
{
	int64_t step = least_step;

	while ((double)step * 64 < bytes)
		step *= 2;
	return round_up((int64_t)bytes, step);
}

static void vary(struct search *search, size_t offset, const int64_t *values, size_t count)
{
	struct settings base = search->best->changes;

	for (size_t i = 0; i < count; i++) {
		struct settings changes = base;

		*settings_at(&changes, offset) = values[i];
		if (offset == SETTING(cms_percent))
			changes.cms_occupancy_only = 1;
		if (offset == SETTING(g1_percent) && tuner_adapts_marking(search->tuner))
			changes.g1_adaptive_percent = 0;
		try(search, &changes);
	}
}

#define VARY(search, name, ...)                                                                    \
	vary(search, SETTING(name), (int64_t[]){ __VA_ARGS__ }, COUNT(((int64_t[]){ __VA_ARGS__ })))

static void vary_young(struct search *search, int64_t heap)
{
	static const int percents[] = { 33, 50, 20, 10, 5, 2, 42, 60, 67 };
	struct settings changes = search->best->changes;

	set_heap(search, &changes, heap);
	for (size_t i = 0; i < COUNT(percents); i++) {
		changes.young = search_round_size((double)heap * percents[i] / 100, MB);
		try(search, &changes);
	}
	changes.young = search->tuner->recorded.sizing.max_young;
	try(search, &changes);
}

/* Beyond G1's default only where pauses come near it. */
static void raise_pause_goal(struct search *search)
{
	static const int64_t goals[] = { 50, 100, 200, 500 };
	int64_t then = search->tuner->recorded.sizing.settings.pause_goal_ms;
	int64_t worst_ms = search->best->what_if.figures[FIGURE_WORST_NS].likely / MILLISECOND;

	for (size_t i = 0; i < COUNT(goals); i++)
		if (goals[i] > then && goals[i] <= max64(G1_PAUSE_GOAL_MS, 4 * worst_ms))
			vary(search, SETTING(pause_goal_ms), &goals[i], 1);
}

/* The flag is experimental and overrides the pause goal, so it must earn more than others. */
static void vary_least_young(struct search *search)
{
	search->least_step = LEAST_OVERRIDE_STEP;
	if (search->goal == GOAL_PAUSE)
		VARY(search, g1_new_percent, 2, 1);
	else
		VARY(search, g1_new_percent, 20, 40);
	search->least_step = 0;
}

/* Each flag is tried only against what it is for, as G1's defaults suit loads that change. */
static void improve_g1(struct search *search)
{
	const struct tuner *tuner = search->tuner;
	const struct workload *workload = tuner->workload;
	int64_t region = workload->jvm.region;
	bool has_humongous = false;

	if (tuner_fixes_young(tuner))
		VARY(search, young, DEFAULT_YOUNG);
	if (search->goal == GOAL_PAUSE) {
		VARY(search, pause_goal_ms, 100, 50, 30, 20, 10, 5);
		vary_least_young(search);
	} else if (!(tuner->unchanged.doubts & DOUBT_FEW_COLLECTIONS)) {
		/* In a shorter run, young is small only because G1 is still learning its costs. */
		raise_pause_goal(search);
		vary_least_young(search);
	}
	if (workload->totals.failures ||
	    search->best->changes.max_heap < tuner->settings.max_heap) {
		VARY(search, g1_reserve_percent, 15, 20, 25);
		VARY(search, g1_percent, 35, 25);
	}
	for (int64_t at = 0; at < workload->count; at++)
		has_humongous |= workload->intervals[at].kind == GC_INTERVAL_HUMONGOUS;
	if (has_humongous)
		VARY(search, region, min64(2 * region, 32 * MB), min64(4 * region, 32 * MB));
}

static void improve(struct search *search, int64_t heap)
{
	const struct jvm_identity *jvm = &search->tuner->workload->jvm;
	struct settings changes = search->best->changes;

	set_heap(search, &changes, heap);
	try(search, &changes);
	if (traits_of(jvm)->shares_regions)
		return improve_g1(search);
	vary_young(search, heap);
	if (size_policy_is_on(jvm) && search->best->changes.adaptive)
		return;
	VARY(search, survivor_ratio, 8, 4, 2);
	VARY(search, max_threshold, 15, 6, 2, 1);
	if (!traits_of(jvm)->has_size_policy)
		VARY(search, target_survivor_percent, 90);
	if (traits_of(jvm)->marks_concurrently)
		VARY(search, cms_percent, 75, 60, 85);
}

void search_propose_no_change(struct proposal *proposal, const struct tuner *tuner)
{
	proposal->is_found = false;
	settings_init(&proposal->changes);
	proposal->what_if = tuner->unchanged;
}

static void coordinate_descent(struct search *search, int64_t heap)
{
	double before = NAN;

	for (int round = 0; round < ROUNDS && !(search->cost >= before); round++) {
		before = search->cost;
		improve(search, heap);
	}
}

/* Adaptive sizing follows a load that changes, so fixed sizes must beat it clearly. */
static void descend(struct search *search, int64_t heap)
{
	struct proposal proposal = *search->best;
	struct search fixed = { search->tuner, search->goal,  &proposal,
				search->cost,  search->needs, .fixes_sizes = true };

	coordinate_descent(search, heap);
	if (!size_policy_is_on(&search->tuner->workload->jvm))
		return;
	coordinate_descent(&fixed, heap);
	if (fixed.cost < search->cost * (1 - LEAST_OVERRIDE_STEP)) {
		*search->best = proposal;
		search->cost = fixed.cost;
	}
}

/* A gain in copying alone hangs on the fitted cost of a byte, and reruns show little of it. */
static bool collects_less(const struct tuner *tuner, const struct what_if *what_if)
{
	for (enum figure figure = 0; figure < FIGURES; figure++)
		if (search_lessens(tuner, what_if, figure))
			return true;
	return false;
}

static bool gains_clearly(const struct search *search)
{
	const struct tuner *tuner = search->tuner;
	const struct what_if *best = &search->best->what_if;
	double least = search->needs.old_bytes ? LEAST_GAIN_IN_OLD : LEAST_GAIN;
	bool is_clear = search_gain(tuner, best, goal_figure(search->goal)) >= least &&
			worst_ratio(search, best) < 1 &&
			(search->goal == GOAL_PAUSE || collects_less(tuner, best));

	/* Other flags may make failures worse, unless they give old more room or evacuate less. */
	if (traits_of(&tuner->workload->jvm)->marks_concurrently &&
	    best->heap.sizing.settings.pause_goal_ms >=
		    tuner->recorded.sizing.settings.pause_goal_ms)
		is_clear &= room_outgrows_failures(tuner, &best->heap);
	return is_clear;
}

bool search_has_nothing_to_gain(const struct tuner *tuner, enum goal goal)
{
	const struct totals *totals = &tuner->workload->totals;

	return !totals->failures &&
	       (goal == GOAL_PAUSE ? histogram_percentile(&totals->pauses, 100) < GOOD_PAUSE_NS
				   : totals_gc_percent(totals) < GOOD_PERCENT);
}

static int64_t with_same_references(const struct tuner *tuner, int64_t heap)
{
	return tuner->settings.max_heap <= MOST_COMPRESSED_HEAP ? min64(heap, MOST_COMPRESSED_HEAP)
								: heap;
}

void search_best(struct proposal *proposal, const struct tuner *tuner, enum goal goal,
		 int64_t max_heap)
{
	int64_t heap = with_same_references(tuner, known_or(max_heap, tuner->settings.max_heap));
	bool must_shrink = heap < tuner->settings.max_heap;
	struct search search = { tuner, goal, proposal, must_shrink ? INFINITY : 1 };

	search_propose_no_change(proposal, tuner);
	if (!must_shrink && search_has_nothing_to_gain(tuner, goal))
		return;
	if (must_shrink)
		set_heap(&search, &proposal->changes, heap);
	descend(&search, heap);
	proposal->is_found = must_shrink ? isfinite(search.cost) : gains_clearly(&search);
	if (!proposal->is_found)
		search_propose_no_change(proposal, tuner);
}

/* In the run's own heap if that will do; else in one of twice the size, or more if old needs it. */
void search_meeting(struct proposal *proposal, const struct tuner *tuner, struct needs needs)
{
	const struct sizing *then = &tuner->recorded.sizing;
	double for_old = (double)needs.old_bytes * (double)then->jvm.max_heap / room_in_old(then);
	int64_t larger = search_round_size(fmax(2.0 * (double)then->jvm.max_heap, for_old), 2 * MB);
	const int64_t heaps[] = { tuner->settings.max_heap, with_same_references(tuner, larger) };

	/* Where the best flags of all meet the needs, advice gives the same ones as tune. */
	if (!needs.larger_heap) {
		search_best(proposal, tuner, GOAL_THROUGHPUT, UNKNOWN);
		if (proposal->is_found &&
		    room_meets_needs(tuner, &needs, &proposal->what_if.heap.sizing))
			return;
	}
	search_propose_no_change(proposal, tuner);
	for (size_t i = 0; i < COUNT(heaps) && !search_has_nothing_to_gain(tuner, GOAL_THROUGHPUT);
	     i++) {
		struct search search = { tuner, GOAL_THROUGHPUT, proposal, INFINITY, needs };

		if (i || !has_regions(tuner->workload))
			set_heap(&search, &proposal->changes, heaps[i]);
		descend(&search, heaps[i]);
		proposal->is_found = isfinite(search.cost) && gains_clearly(&search);
		if (proposal->is_found)
			return;
		search_propose_no_change(proposal, tuner);
	}
}
