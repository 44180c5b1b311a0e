// SPDX-License-Identifier: MIT
#include "model/tune/g1_evacuation.h"

/* To choose and to free a young region. */
#define YOUNG_REGION_NS 2000
/* An old region's remembered set, for each of its bytes, as a share of the cost of a copy. */
#define REMEMBERED_SET_COST 0.15
/* What stays in place when evacuation fails costs this many times a copy more. */
#define FAILURE_COST 2
/* An object of half a region is an array, and is copied as one block. */
#define ARRAY_NS_A_BYTE 0.25

/* What survives of the newest regions of eden. */
struct eden_survivors {
	struct history_cursor start;
	struct history_cursor *cursor;
	double eden;
	double region; /* on the clock of allocation */
	double former; /* a byte of that, of objects that were humongous in the run */
};

static double eden_survived(const void *context, int64_t regions)
{
	const struct eden_survivors *survivors = context;
	double distance = fmin((double)regions * survivors->region, survivors->eden);

	if (distance < survivors->cursor->distance)
		*survivors->cursor = survivors->start;
	return lifetimes_alive(survivors->cursor, distance) + survivors->former * distance;
}

/* The old regions of a collection set. */
struct old_part {
	double bytes;
	double live;
};

static struct old_part choose_old(struct g1_heap *heap, const struct g1_plan *plan)
{
	struct g1_curve candidates = g1_heap_candidates(&heap->candidates).live;
	struct g1_candidates retained = g1_heap_candidates(&heap->retained);
	int64_t count = g1_plan_retained(&heap->policy, plan, retained);

	heap->retained.count -= count;
	return (struct old_part){
		(double)(plan->candidates + count) * heap->region,
		g1_curve_at(candidates, plan->first_candidate + plan->candidates) -
			g1_curve_at(candidates, plan->first_candidate) +
			g1_curve_at(retained.live, count),
	};
}

static struct g1_times times_of(const struct g1_heap *heap, const struct replay *run,
				const struct g1_pause *pause, struct old_part old, double arrays,
				double failed)
{
	struct g1_pause_costs costs = heap->costs->young;
	double factor = g1_heap_point(heap, run)->pause_factor;
	double eden = (double)pause->before.eden * heap->region;
	double copied = (pause->copied - arrays) * (1 + FAILURE_COST * failed);
	double copy_ns = factor * (g1_young_ns(costs, eden, copied) - costs.fixed_ns) +
			 fmin(ARRAY_NS_A_BYTE, costs.copied_byte_ns) * arrays;
	double regions_ns =
		fmin(YOUNG_REGION_NS * (double)(pause->before.eden + pause->before.survivor),
		     copy_ns / 4);

	return (struct g1_times){ factor * costs.fixed_ns, copy_ns - regions_ns, regions_ns,
				  factor * costs.copied_byte_ns * REMEMBERED_SET_COST * old.bytes };
}

/* This share of the collection set stays where it is, and its young regions become old. */
static void leave_in_place(struct g1_heap *heap, struct replay *run, struct g1_pause *pause,
			   struct old_part old, double share)
{
	double young = (double)(pause->before.eden + pause->before.survivor) * heap->region;
	int64_t regions = g1_heap_regions(heap, share * (young + old.bytes));

	run->result.figures[FIGURE_FAILURES]++;
	pause->failed = true;
	pause->promoted += share * (young - pause->promoted);
	run->old += share * (young + old.bytes - (pause->copied - run->survivor));
	run->survivor *= 1 - share;
	for (int age = 0; age <= AGES; age++)
		run->ages[age].share *= 1 - share;
	heap->retained = (struct region_spread){ regions, share * pause->copied / (double)regions };
}

/* Returns the share of the copies that found no region. */
static double move(struct g1_heap *heap, struct replay *run, struct g1_pause *pause,
		   struct old_part old)
{
	run->old += pause->promoted + old.live;
	heap->former_in_eden = 0;

	struct g1_occupancy copied = g1_heap_occupancy(heap, run, 0);
	int64_t needed = copied.survivor + copied.old - pause->before.old;
	int64_t available = max64(g1_available(&heap->policy, pause->before), 0);
	double failed = needed > available ? 1 - (double)available / (double)needed : 0;

	pause->peak = g1_used(pause->before) + min64(needed, available);
	run->old = fmax(run->old - old.bytes, 0);
	if (failed > 0)
		leave_in_place(heap, run, pause, old, failed);
	return failed;
}

void g1_evacuate(struct g1_heap *heap, struct replay *run, double eden, struct copying *last,
		 struct g1_pause *pause)
{
	struct history_cursor cursor = { run->lifetimes, run->cohort - run->lifetimes->cohorts };
	double former = g1_heap_former_alive(heap, run);
	struct eden_survivors survivors = { cursor, &cursor, eden,
					    heap->region * eden / (eden + heap->former_in_eden),
					    former / eden };

	pause->before = g1_heap_occupancy(heap, run, eden);
	pause->plan = g1_plan_pause(&heap->policy, pause->before);

	double capacity = (double)pause->plan.survivor_regions * heap->region;
	struct old_part old = choose_old(heap, &pause->plan);

	heap->most_survivors = pause->plan.survivor_regions;
	replay_set_threshold(run, last, capacity);
	*last = replay_copy(run, eden, replay_survivor_room(run, capacity));
	run->survivor = last->survived;
	pause->promoted = last->promoted + former;
	pause->copied = last->survived + pause->promoted + old.live;
	pause->eden_survived = (struct g1_curve){ eden_survived, &survivors };
	pause->survivor_survived =
		fmax(pause->copied - old.live - eden_survived(&survivors, pause->before.eden), 0);
	run->result.figures[FIGURE_YOUNG]++;
	run->result.figures[FIGURE_PROMOTED] += pause->promoted;

	double failed = move(heap, run, pause, old);

	g1_heap_reclaim_early(heap, run);
	pause->ns = times_of(heap, run, pause, old, former, failed);
	pause->after = g1_heap_occupancy(heap, run, 0);
	pause->survivor_bytes = run->survivor;
	replay_add_pauses(run, 1, g1_times_sum(pause->ns));
	g1_take_pause(&heap->policy, pause);
	pause->eden_survived.context = NULL;
}
