// SPDX-License-Identifier: MIT
#include "model/tune/search.h"

#include <math.h>

#define ROUNDS 3
#define LEAST_GAIN 0.2
/* The least share of the cost that a change of flags must save. */
#define LEAST_STEP 0.03
/* Old keeps this much more than the live data, whose peaks may fall between its collections. */
#define LIVE_MARGIN 1.35
/* With less of the time in pauses, there is nothing to gain. */
#define GOOD_PERCENT 1
#define PAUSE_SHARE 0.05
#define MOST_HEAP_GROWTH 8
/* What G1's old regions can take of the heap while young still has room. */
#define G1_OLD_SHARE 0.6

struct search {
	const struct tuner *tuner;
	enum goal goal;
	struct proposal *best;
	double cost;
	struct needs needs;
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
		total += LEAST_GAIN;
	return search->goal == GOAL_THROUGHPUT ? total : worst + 0.1 * total;
}

static double old_of(const struct sizing *sizing)
{
	return traits_of(&sizing->jvm)->shares_regions ? G1_OLD_SHARE * (double)sizing->jvm.max_heap
						       : (double)sizing->max_old;
}

static bool holds_live_data(const struct tuner *tuner, const struct candidate_heap *heap,
			    enum guess guess)
{
	double margin = LIVE_MARGIN * (traits_of(&tuner->workload->jvm)->has_free_lists ? 1.2 : 1);

	return old_of(&heap->sizing) >= margin * tuner->lifetimes[guess].most_live;
}

/* It also rejects flags that work against a need, such as a lower tenuring threshold. */
static bool meets_needs(const struct tuner *tuner, const struct needs *needs,
			const struct sizing *now)
{
	const struct sizing *then = &tuner->recorded.sizing;
	bool sizes_young = !has_regions(tuner->workload);
	int64_t survivor =
		max64(sizing_survivor(then, then->max_young), tuner->workload->survivor_size);

	if ((needs->old_bytes || needs->larger_heap) &&
	    (old_of(now) <= old_of(then) || old_of(now) < (double)needs->old_bytes ||
	     now->settings.cms_percent > then->settings.cms_percent ||
	     now->settings.g1_percent > then->settings.g1_percent))
		return false;
	if (needs->larger_young || needs->larger_survivors) {
		if (!sizes_young || now->max_young < then->max_young ||
		    now->jvm.max_threshold < then->jvm.max_threshold)
			return false;
	} else if (needs->old_bytes && sizes_young && now->max_young > then->max_young) {
		return false;
	}
	return (!needs->larger_young || now->max_young > then->max_young) &&
	       (!needs->larger_survivors || (sizing_survivor(now, now->max_young) > survivor &&
					     now->survivor_divisor <= then->survivor_divisor)) &&
	       (!needs->larger_heap || now->jvm.max_heap > then->jvm.max_heap);
}

static void try(struct search *search, const struct settings *changes)
{
	const struct tuner *tuner = search->tuner;
	double then_ns = tuner->unchanged.guesses[GUESS_LONG].figures[FIGURE_PAUSE_NS];
	struct candidate_heap heap;
	struct what_if what_if;
	double cost = 0;

	if (tuner_heap(tuner, changes, &heap) ||
	    !meets_needs(tuner, &search->needs, &heap.sizing) ||
	    (heap.sizing.max_old < tuner->recorded.sizing.max_old &&
	     !holds_live_data(tuner, &heap, GUESS_LIKELY)))
		return;
	/* Nothing says that live data which was never measured has stopped growing. */
	if (!tuner->workload->old_collections &&
	    heap.sizing.jvm.max_heap >= tuner->settings.max_heap &&
	    heap.sizing.max_old < tuner->recorded.sizing.max_old / 3)
		return;
	what_if_make(&what_if, tuner, &heap, 3 * then_ns);
	for (enum guess guess = 0; guess < GUESSES; guess++)
		cost += ratio(search, &what_if, guess) / GUESSES;
	if (what_if.runs_out || cost > search->cost * (1 - LEAST_STEP))
		return;
	search->cost = cost;
	search->best->changes = *changes;
	search->best->what_if = what_if;
}

/* Sizes are only kept as asked for if the JVM does not resize. */
static void set_heap(const struct tuner *tuner, struct settings *changes, int64_t heap)
{
	changes->max_heap = changes->initial_heap = heap;
	if (size_policy_is_on(&tuner->workload->jvm)) {
		changes->adaptive = 0;
		changes->survivor_ratio = known_or(changes->survivor_ratio, 6);
	}
}

/* To two or three digits, as a person would write it. */
static int64_t round_size(double bytes, int64_t least_step)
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
		try(search, &changes);
	}
}

#define VARY(search, name, ...)                                                                    \
	vary(search, SETTING(name), (int64_t[]){ __VA_ARGS__ }, COUNT(((int64_t[]){ __VA_ARGS__ })))

static void vary_young(struct search *search, int64_t heap)
{
	static const int percents[] = { 33, 50, 20, 10, 5, 2, 42, 60, 70, 80 };
	struct settings changes = search->best->changes;

	set_heap(search->tuner, &changes, heap);
	for (size_t i = 0; i < COUNT(percents); i++) {
		changes.young = round_size((double)heap * percents[i] / 100, MB);
		try(search, &changes);
	}
	changes.young = search->tuner->recorded.sizing.max_young;
	try(search, &changes);
}

static void improve(struct search *search, int64_t heap)
{
	const struct tuner *tuner = search->tuner;
	const struct jvm_identity *jvm = &tuner->workload->jvm;
	struct settings changes = search->best->changes;
	int64_t region = jvm->region;

	set_heap(tuner, &changes, heap);
	try(search, &changes);
	if (traits_of(jvm)->shares_regions) {
		VARY(search, region, min64(2 * region, 32 * MB), min64(4 * region, 32 * MB));
		if (!tuner_adapts_marking(tuner))
			VARY(search, g1_percent, 30, 60, 70);
		return;
	}
	vary_young(search, heap);
	if (size_policy_is_on(jvm) && search->best->changes.adaptive)
		return;
	VARY(search, survivor_ratio, 8, 4, 2, 1, 16);
	VARY(search, max_threshold, 15, 6, 2, 1);
	if (!traits_of(jvm)->has_size_policy)
		VARY(search, target_survivor_percent, 90);
	if (traits_of(jvm)->marks_concurrently)
		VARY(search, cms_percent, 75, 60, 85);
}

static void propose_no_change(struct proposal *proposal, const struct tuner *tuner)
{
	proposal->is_found = false;
	settings_init(&proposal->changes);
	proposal->what_if = tuner->unchanged;
}

/* Returns whether the best flags gain clearly, and lose under no guess. */
static bool coordinate_descent(struct search *search, int64_t heap)
{
	const struct what_if *best = &search->best->what_if;
	double before = NAN;

	for (int round = 0; round < ROUNDS && !(search->cost >= before); round++) {
		before = search->cost;
		improve(search, heap);
	}

	bool is_clear = ratio(search, best, GUESS_LIKELY) <= 1 - LEAST_GAIN;

	/* A replay with the run's own flags may pause more than the run did. */
	if (search->goal == GOAL_THROUGHPUT)
		is_clear &= best->figures[FIGURE_PAUSE_NS].likely <
			    search->tuner->workload->totals.pause_ns;
	for (enum guess guess = 0; guess < GUESSES; guess++)
		is_clear &= ratio(search, best, guess) <= 1;
	return is_clear;
}

static bool has_nothing_to_gain(const struct tuner *tuner)
{
	return !tuner->workload->totals.failures &&
	       totals_gc_percent(&tuner->workload->totals) < GOOD_PERCENT;
}

void search_best(struct proposal *proposal, const struct tuner *tuner, enum goal goal,
		 int64_t max_heap)
{
	int64_t heap = known_or(max_heap, tuner->settings.max_heap);
	bool must_shrink = heap < tuner->settings.max_heap;
	struct search search = { tuner, goal, proposal, must_shrink ? INFINITY : 1 };

	propose_no_change(proposal, tuner);
	if (!must_shrink && goal == GOAL_THROUGHPUT && has_nothing_to_gain(tuner))
		return;
	if (must_shrink)
		set_heap(tuner, &proposal->changes, heap);

	bool is_clear = coordinate_descent(&search, heap);

	proposal->is_found = must_shrink ? isfinite(search.cost) : is_clear;
	if (!proposal->is_found)
		propose_no_change(proposal, tuner);
}

/* In the run's own heap if that will do; else in one of twice the size, or more if old needs it. */
void search_meeting(struct proposal *proposal, const struct tuner *tuner, struct needs needs)
{
	const struct sizing *then = &tuner->recorded.sizing;
	double for_old = (double)needs.old_bytes * (double)then->jvm.max_heap / old_of(then);
	const int64_t heaps[] = { tuner->settings.max_heap,
				  round_size(fmax(2.0 * (double)then->jvm.max_heap, for_old),
					     2 * MB) };

	/* Where the best flags of all meet the needs, advice gives the same ones as tune. */
	if (!needs.larger_heap) {
		search_best(proposal, tuner, GOAL_THROUGHPUT, UNKNOWN);
		if (proposal->is_found &&
		    meets_needs(tuner, &needs, &proposal->what_if.heap.sizing))
			return;
	}
	propose_no_change(proposal, tuner);
	for (size_t i = 0; i < COUNT(heaps) && !has_nothing_to_gain(tuner); i++) {
		struct search search = { tuner, GOAL_THROUGHPUT, proposal, INFINITY, needs };

		if (i || !has_regions(tuner->workload))
			set_heap(tuner, &proposal->changes, heaps[i]);
		proposal->is_found = coordinate_descent(&search, heaps[i]);
		if (proposal->is_found)
			return;
		propose_no_change(proposal, tuner);
	}
}

/* With the pause time at the top of its range. */
static bool runs_well(struct proposal *proposal, const struct tuner *tuner)
{
	const struct totals *totals = &tuner->workload->totals;
	double own_ns = (double)(totals_elapsed_ns(totals) - totals->pause_ns);
	double most_ns = fmax(own_ns * PAUSE_SHARE, (double)totals->pause_ns);
	struct candidate_heap heap;
	const struct range *figures = proposal->what_if.figures;

	if (tuner_heap(tuner, &proposal->changes, &heap) ||
	    !holds_live_data(tuner, &heap, GUESS_LONG))
		return false;
	what_if_make(&proposal->what_if, tuner, &heap, most_ns);
	return !proposal->what_if.runs_out && !figures[FIGURE_FAILURES].high &&
	       (double)figures[FIGURE_PAUSE_NS].high <= most_ns;
}

static bool fits(struct proposal *proposal, const struct tuner *tuner, int64_t heap)
{
	static const int percents[] = { 33, 50, 20, 10 };

	settings_init(&proposal->changes);
	set_heap(tuner, &proposal->changes, heap);
	if (has_regions(tuner->workload))
		return runs_well(proposal, tuner);
	for (size_t i = 0; i < COUNT(percents); i++) {
		proposal->changes.young = round_size((double)heap * percents[i] / 100, MB);
		if (runs_well(proposal, tuner))
			return true;
	}
	return false;
}

void search_smallest(struct proposal *proposal, const struct tuner *tuner)
{
	const struct totals *totals = &tuner->workload->totals;
	int64_t now = tuner->settings.max_heap;
	bool ran_well = !totals->failures && !totals->out_of_memory;
	int64_t heap = round_size(
		fmax(LIVE_MARGIN * tuner->lifetimes[GUESS_LONG].most_live, 16 * MB), 2 * MB);

	for (; heap < (ran_well ? now : MOST_HEAP_GROWTH * now);
	     heap = round_size((double)heap * 1.1, 2 * MB)) {
		proposal->is_found = fits(proposal, tuner, heap);
		if (proposal->is_found)
			return;
	}
	propose_no_change(proposal, tuner);
	proposal->is_found = ran_well;
}

int64_t search_container(const struct tuner *tuner, int64_t heap)
{
	int64_t outside = tuner->workload->outside;

	/* The collector's own tables grow with the heap, and the rest has peaks between samples. */
	return known(outside) ? round_size(1.06 * (double)heap + 1.25 * (double)outside, 8 * MB)
			      : UNKNOWN;
}
