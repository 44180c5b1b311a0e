// SPDX-License-Identifier: MIT
/* The replay of G1: when its policy pauses, and for what. */
#include <string.h>

#include "model/tune/g1_evacuation.h"
#include "model/tune/g1_flags.h"

/* G1's predictions forget what came before this many pauses. */
#define REMEMBERED_PAUSES 40
#define REMEMBERED_MARKINGS 3

struct g1 {
	struct g1_heap heap;
	struct copying last;
	bool has_begun;
	bool for_humongous;   /* the next pause is */
	double collected_ns;  /* the mutator's time at the last collection */
	int64_t warming_left; /* pauses that came before the run */
};

static double time_at(const struct g1 *g1, double clock)
{
	return g1_convert(g1->heap.costs, clock, G1_EDEN_BYTES, G1_MUTATOR_NS);
}

static double marking_ends_at(const struct g1 *g1)
{
	if (g1->heap.policy.phase != G1_MARKING)
		return INFINITY;
	return g1_convert(g1->heap.costs, g1->collected_ns + g1->heap.marking_left_ns,
			  G1_MUTATOR_NS, G1_EDEN_BYTES);
}

static void allocate(struct g1_heap *heap, const struct replay *run,
		     const struct humongous_object *object, double eden)
{
	g1_heap_allocate(heap, run, object);
	g1_commit(&heap->policy, g1_used(g1_heap_occupancy(heap, run, eden)));
}

static bool needs_pause(struct g1_heap *heap, const struct replay *run,
			const struct humongous_object *object, double eden)
{
	struct g1_occupancy now = g1_heap_occupancy(heap, run, eden);

	return object->regions &&
	       (g1_humongous_needs_pause(&heap->policy, now, (int64_t)object->bytes) ||
		g1_needs_preventive(&heap->policy, now, object->regions) ||
		!g1_heap_fits(heap, run, object, now));
}

/* Humongous objects are allocated, and marking ends, while eden fills. */
static double eden_size(struct replay *run)
{
	struct g1 *g1 = run->state;
	struct g1_heap *heap = &g1->heap;
	double eden = 0;

	if (!g1->has_begun) {
		g1->has_begun = true;
		g1_heap_rewind(heap, run);
		g1_commit(&heap->policy, g1_used(g1_heap_occupancy(heap, run, 0)) + 1);
		g1_size_young(&heap->policy, g1_heap_occupancy(heap, run, 0));
	}
	for (;;) {
		int64_t length = g1_eden_length(&heap->policy, g1_heap_occupancy(heap, run, eden));
		double full =
			fmax((double)max64(length, 1) * heap->region - heap->former_in_eden, eden);
		struct humongous_object object = g1_heap_next_object(heap, run);
		double marked = marking_ends_at(g1);

		eden = fmax(fmin(object.clock, marked) - run->clock, eden);
		if (eden >= full)
			return full;
		if (marked <= object.clock)
			g1_heap_end_marking(heap, run, eden);
		else if (needs_pause(heap, run, &object, eden))
			break;
		else
			allocate(heap, run, &object, eden);
	}
	g1->for_humongous = true;
	return eden;
}

static double take_mutator_ns(struct g1 *g1, const struct replay *run)
{
	double before = g1->collected_ns;

	g1->collected_ns = time_at(g1, run->clock);
	return g1->collected_ns - before;
}

static void collect_full(struct replay *run, double count)
{
	struct g1 *g1 = run->state;
	struct g1_heap *heap = &g1->heap;
	double before_ns = run->result.figures[FIGURE_PAUSE_NS];

	(void)count;
	replay_full(run, 1);
	run->old = g1_heap_live_old(heap, run);
	heap->former_in_eden = 0;
	heap->retained.count = 0;
	g1->for_humongous = false;
	g1->last = (struct copying){ .table.known = true };
	g1_heap_reclaim(heap, run);

	struct g1_occupancy after = g1_heap_occupancy(heap, run, 0);

	run->result.ran_out |=
		g1_available(&heap->policy, after) < 1 &&
		(run->jvm->max_heap < run->workload->jvm.max_heap || heap->humongous_ratio > 1);
	g1_take_full(&heap->policy, after, take_mutator_ns(g1, run),
		     run->result.figures[FIGURE_PAUSE_NS] - before_ns);
}

/* The allocation that set off a pause must then succeed. */
static void retry_allocation(struct g1 *g1, struct replay *run, const struct g1_pause *pause)
{
	struct g1_heap *heap = &g1->heap;
	struct humongous_object object = g1_heap_next_object(heap, run);

	if (pause->for_humongous ? !g1_heap_fits(heap, run, &object, pause->after)
				 : g1_available(&heap->policy, pause->after) < 1)
		collect_full(run, 1);
	if (pause->for_humongous)
		allocate(heap, run, &object, 0);
}

static void collect_young(struct replay *run, double eden)
{
	struct g1 *g1 = run->state;
	struct g1_heap *heap = &g1->heap;
	double old = run->old;
	struct g1_pause pause = { .for_humongous = g1->for_humongous,
				  .mutator_ns = take_mutator_ns(g1, run) };

	g1->for_humongous = false;
	heap->marking_left_ns -= pause.mutator_ns;
	g1_evacuate(heap, run, eden, &g1->last, &pause);
	/* A downsampled run leaves out some of the promotion that made its live data. */
	if (run->workload->weight > 1)
		run->old = fmax(run->old, g1_heap_live_old(heap, run));
	if (pause.plan.starts_marking)
		g1_heap_begin_marking(heap, run);
	retry_allocation(g1, run, &pause);
	if (g1->warming_left) {
		run->old = old;
		run->result.ran_out |= !--g1->warming_left;
	}
}

static const struct replay_steps steps = { eden_size, collect_young, collect_full };

/* Whether old had filled often enough before the run for G1 to have timed its marking. */
static bool has_marked_before(const struct g1 *g1, const struct workload *workload)
{
	/* Only a cycle that leads to a mixed pause is timed. */
	double gained =
		(double)workload->totals.promoted +
		(workload->totals.collections[GC_MIXED] ? workload->g1.humongous_allocated : 0);
	const struct g1_costs *costs = g1->heap.costs;
	double run_ns =
		costs->points[costs->count - 1].at[G1_MUTATOR_NS] * (double)workload->weight;

	return !known(workload->g1.earlier_ns) ||
	       gained * (double)workload->g1.earlier_ns > (double)workload->g1.first_heap * run_ns;
}

/* At the pace of the run's first interval, and no more than G1 remembers. */
static int64_t earlier_pauses(const struct g1 *g1, const struct workload *workload)
{
	double each_ns = fmax(time_at(g1, workload->intervals->allocated), 1);

	return known(workload->g1.earlier_ns)
		       ? (int64_t)fmin(ceil((double)workload->g1.earlier_ns / each_ns),
				       REMEMBERED_PAUSES)
		       : REMEMBERED_PAUSES;
}

/* A run that begins after its JVM finds the policy's predictions made and survivors in young. */
static void warm_up(struct g1 *g1, struct replay *run)
{
	const struct workload *workload = run->workload;
	struct g1_policy *policy = &g1->heap.policy;
	int64_t before = UNKNOWN;

	g1->warming_left = earlier_pauses(g1, workload);
	if (g1->warming_left)
		g1_commit(policy, workload->g1.first_heap / policy->region);
	while (g1->warming_left && g1->warming_left != before) {
		struct replay earlier = *run;

		before = g1->warming_left;
		earlier.most_pause_ns = INFINITY;
		replay_all(&earlier, &steps);
		memcpy(run->ages, earlier.ages, sizeof(run->ages));
		run->survivor = earlier.survivor;
		g1->has_begun = g1->for_humongous = false;
		g1->collected_ns = 0;
	}
	g1->warming_left = 0;
	if (!has_marked_before(g1, workload))
		return;

	/* The first mixed pause is the second after Cleanup. */
	double period_ns = time_at(g1, (double)policy->young_target * g1->heap.region);

	if (policy->phase != G1_MARKING)
		g1_heap_begin_marking(&g1->heap, run);
	while (policy->marking_ns.samples < REMEMBERED_MARKINGS)
		g1_predictor_add(&policy->marking_ns, run->jvm->jdk,
				 g1->heap.marking_left_ns + 1.5 * period_ns);
}

static void run_g1(struct replay *run)
{
	const struct workload *workload = run->workload;
	const struct sizing *sizing = &run->heap->sizing;
	struct g1 g1 = { .heap = { .costs = run->lifetimes->costs,
				   .region = (double)run->jvm->region },
			 .last.table.known = true };
	struct g1_policy *policy = &g1.heap.policy;

	g1_policy_start(policy, sizing);
	/* Without -Xms, the heap may shrink below its first size. */
	if (!known(workload->flags.initial_heap) &&
	    sizing->settings.initial_heap == g1_flags_initial_heap(workload))
		policy->min_heap = max64(workload->g1.least_heap / policy->region, 1);
	run->state = &g1;
	run->old_size = (double)run->jvm->max_heap;
	warm_up(&g1, run);
	run->most_pause_ns /= (double)workload->weight;
	replay_all(run, &steps);
	/* One more drop of the tenuring threshold, which chance decides, promotes the survivors. */
	if (run->lifetimes->guess == GUESS_LONG)
		run->result.figures[FIGURE_PROMOTED] += run->survivor;
	for (int figure = 0; figure < FIGURES; figure++)
		run->result.figures[figure] *=
			figure == FIGURE_WORST_NS ? 1 : (double)workload->weight;
	/* Garbage in old calls for no full collection later. */
	run->old = 0;
	run->state = NULL;
}

static void compare(const struct settings *settings, const struct candidate_heap *recorded,
		    struct candidate_heap *heap)
{
	struct settings now = heap->sizing.settings;

	(void)settings;
	now.g1_percent = recorded->sizing.settings.g1_percent;
	now.g1_adaptive_percent = recorded->sizing.settings.g1_adaptive_percent;
	heap->same_young = !memcmp(&now, &recorded->sizing.settings, sizeof(now));
}

static double most_young(const struct sizing *sizing)
{
	int64_t region = sizing->jvm.region;
	struct g1_young_range range = g1_young_range(sizing, sizing->jvm.max_heap / region);

	return (double)(region * range.most);
}

/* The pause goal may have kept the run's eden far below its limit. */
static double growth(const struct workload *workload, const struct candidate_heap *recorded,
		     const struct candidate_heap *heap)
{
	double most = most_young(&heap->sizing);
	double eden = workload->allocated / (double)workload->seen;

	return most < eden ? most / eden : fmax(most / most_young(&recorded->sizing), 1);
}

static const struct margin margins[FIGURES] = {
	[FIGURE_YOUNG] = { 0.05, 0.05, 0, 0.05, 0.2 },
	[FIGURE_FULL] = { 0.2, 0.15, 0.2, 0.3, 1 },
	[FIGURE_FAILURES] = { 0.2, 0.3, 0.2, 0.3, 2 },
	[FIGURE_PROMOTED] = { 0.1, 0.2, 0.4, 0.1, 0 },
	[FIGURE_PAUSE_NS] = { 0.08, 0.05, 0.1, 0.02, 0 },
	[FIGURE_WORST_NS] = { 0.5, 0.2, 0.15, 0.1, 0 },
};

const struct collector_replay g1_replay = {
	.read_settings = g1_flags_read,
	.compare = compare,
	.growth = growth,
	.learn = g1_costs_learn,
	.run = run_g1,
	.margins = margins,
};
