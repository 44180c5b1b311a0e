// SPDX-License-Identifier: MIT
/* A young or mixed pause of the simulated G1. */
#include "model/sim/g1.h"

/* What a pause is taken to cost. Workers share the copying. */
#define PAUSE_NS 500e3
#define YOUNG_REGION_NS 5e3
#define OLD_REGION_NS 20e3
#define COPY_NS_AN_OBJECT 30.0
#define COPY_NS_A_BYTE 0.15

static int64_t copy(struct sim_g1 *g1, struct copy_buffer *buffer, batch_list *copies,
		    struct batch batch)
{
	int64_t count = 0;

	while (count < batch.count) {
		struct placed placed = buffer_copy(buffer, &g1->regions, g1->heap.sizing.jvm.jdk,
						   batch_part(batch, batch.count - count));

		if (!placed.count)
			break;
		sim_g1_record(g1, copies, batch, placed);
		count += placed.count;
	}
	g1->copied_objects += count;
	g1->copied_bytes += count * batch.size;
	return count;
}

int64_t sim_g1_survive(struct heap *heap, struct batch batch)
{
	struct sim_g1 *g1 = sim_g1_of(heap);

	batch.place = IN_FROM;
	return copy(g1, &g1->to_survivor, &g1->survivors, batch);
}

int64_t sim_g1_promote(struct heap *heap, struct batch batch)
{
	batch.place = IN_OLD;
	return copy(sim_g1_of(heap), &sim_g1_of(heap)->to_old, &heap->old, batch);
}

static void choose_ranked(struct sim_g1 *g1, const struct ranking *ranking, int64_t first,
			  int64_t count, enum move_rule rule)
{
	int64_t garbage = 0;

	for (int64_t i = first; i < first + count; i++) {
		g1->regions.at[ranking->regions[i].index].is_chosen = true;
		garbage += g1->regions.size - ranking->regions[i].live;
	}
	if (count)
		sim_event_decision(&g1->heap, rule, garbage, count);
}

/* Returns whether it chose any old region. */
static bool choose_regions(struct sim_g1 *g1, const struct g1_plan *plan)
{
	int64_t retained = g1_plan_retained(&g1->policy, plan, sim_g1_rank_retained(g1));

	for (struct sim_region *region = g1->regions.at;
	     region < g1->regions.at + g1->regions.total; region++)
		region->is_chosen = region->kind == REGION_EDEN || region->kind == REGION_SURVIVOR;
	choose_ranked(g1, &g1->candidates, plan->first_candidate, plan->candidates, MOVE_G1_MIXED);
	choose_ranked(g1, &g1->retained, 0, retained, MOVE_G1_RETAINED);
	return plan->candidates || retained;
}

static double eden_live(const void *context, int64_t regions)
{
	return (double)((const int64_t *)context)[regions - 1];
}

static void measure_survival(struct sim_g1 *g1, struct g1_pause *pause)
{
	const batch_list *young = &g1->heap.young;
	int64_t eden = pause->before.eden;

	memset(g1->eden_live, 0, eden * sizeof(*g1->eden_live));
	for (const struct batch *batch = young->items; batch < young->items + young->count;
	     batch++) {
		int64_t bytes = batch_is_live(&g1->heap, *batch) ? batch_bytes(*batch) : 0;

		if (batch->place == IN_EDEN)
			g1->eden_live[eden - 1 - g1->regions.at[batch->region].eden_index] += bytes;
		else
			pause->survivor_survived += (double)bytes;
	}
	for (int64_t i = 1; i < eden; i++)
		g1->eden_live[i] += g1->eden_live[i - 1];
	pause->eden_survived = (struct g1_curve){ eden_live, g1->eden_live };
}

static void leave_in_place(struct sim_g1 *g1, struct batch batch)
{
	batch.place = IN_OLD;
	g1->regions.at[batch.region].left += batch_bytes(batch);
	batches_add(&g1->heap, &g1->heap.old, batch);
}

static void evacuate_old(struct sim_g1 *g1, struct collection *gc)
{
	struct heap *heap = &g1->heap;
	const batch_list *old = batches_take(heap, &heap->old);

	for (const struct batch *batch = old->items; batch < old->items + old->count; batch++) {
		const struct sim_region *region = &g1->regions.at[batch->region];

		if (!region->is_chosen || region->kind != REGION_OLD) {
			batches_add(heap, &heap->old, *batch);
		} else if (batch_is_live(heap, *batch)) {
			struct batch rest =
				batch_part(*batch, batch->count - sim_g1_promote(heap, *batch));

			leave_in_place(g1, rest);
			copy_note_failure(heap, rest, gc);
		}
	}
}

static void evacuate_young(struct sim_g1 *g1, int64_t survivor_capacity, struct collection *gc)
{
	struct heap *heap = &g1->heap;

	/* A worker pushes references on a stack, so it copies the newest object first. */
	batches_reverse(&heap->young);
	copy_young(heap, survivor_capacity, gc);
	batches_reverse(&g1->survivors);
	for (size_t i = 0; i < heap->young.count; i++)
		if (heap->young.items[i].place != IN_TO)
			leave_in_place(g1, heap->young.items[i]);

	batch_list emptied = heap->young;

	heap->young = g1->survivors;
	g1->survivors = emptied;
	g1->survivors.count = 0;
}

/* A region that could not be emptied becomes old as it is. */
static void release_chosen(struct sim_g1 *g1, struct g1_pause *pause)
{
	for (int32_t i = 0; i < g1->regions.total; i++) {
		struct sim_region *region = &g1->regions.at[i];

		if (!region->is_chosen)
			continue;
		if (!region->left) {
			regions_release(&g1->regions, i);
			continue;
		}
		pause->failed = true;
		pause->promoted += region->kind == REGION_OLD ? 0 : (double)g1->regions.size;
		regions_set_kind(&g1->regions, i, REGION_OLD);
		region->is_retained = sim_g1_has(g1, G1_RETAINS_FAILED_REGIONS) &&
				      g1_is_candidate(&g1->policy, region->left);
		region->garbage = pause->plan.starts_marking || region->is_retained
					  ? region->used - region->left
					  : 0;
		region->left = 0;
		region->is_chosen = false;
	}
	g1->eden.region = NO_REGION;
}

static struct g1_times pause_times(const struct sim_g1 *g1, const struct g1_pause *pause)
{
	const struct settings *flags = &g1->heap.sizing.settings;

	return (struct g1_times){
		.fixed = PAUSE_NS,
		.copy = (COPY_NS_AN_OBJECT * (double)g1->copied_objects +
			 COPY_NS_A_BYTE * (double)g1->copied_bytes) /
			(double)max64(min64(known_or(flags->gc_threads, flags->cpus), flags->cpus),
				      1),
		.young_regions =
			YOUNG_REGION_NS * (double)(pause->before.eden + pause->before.survivor),
		.old_regions = OLD_REGION_NS * (double)pause->plan.candidates,
	};
}

static void copy_chosen(struct sim_g1 *g1, struct g1_pause *pause, struct collection *gc)
{
	struct heap *heap = &g1->heap;
	int64_t survivor_capacity = pause->plan.survivor_regions * g1->regions.size;
	int64_t old_before = g1->regions.used[REGION_OLD];
	bool takes_old = choose_regions(g1, &pause->plan);

	gc->ages_before = heap->ages;
	copy_set_threshold(heap, survivor_capacity, gc);
	buffer_begin_pause(&g1->to_survivor, &g1->regions, pause->plan.survivor_regions);
	buffer_begin_pause(&g1->to_old, &g1->regions, g1->regions.total);
	g1->copied_objects = g1->copied_bytes = 0;
	evacuate_young(g1, survivor_capacity, gc);
	gc->ages = heap->ages;

	/* As in a JVM, it includes the ends of buffers and regions that no object fitted. */
	int64_t promoted = max64(g1->regions.used[REGION_OLD] - old_before, gc->promoted);

	if (gc->promoted == gc->promoted_by_age)
		gc->promoted_by_age = promoted;
	gc->promoted = promoted;
	if (takes_old)
		evacuate_old(g1, gc);
	buffer_end_pause(&g1->to_survivor);
	buffer_end_pause(&g1->to_old);
	/* G1's rate of promotion leaves out the objects that were too large for a buffer. */
	pause->promoted = (double)g1->to_old.claimed;
	pause->copied = (double)g1->copied_bytes;
	pause->peak = g1_used(regions_occupancy(&g1->regions));
}

void sim_g1_explain_marking(struct sim_g1 *g1, int64_t request)
{
	const struct g1_policy *policy = &g1->policy;
	struct g1_occupancy now = regions_occupancy(&g1->regions);
	int64_t heap = policy->committed * policy->region;

	sim_event_decision(&g1->heap, MOVE_G1_MARKING,
			   (now.old + now.humongous) * policy->region + request,
			   (g1_marking_threshold(policy) + 1) * 100 / heap);
}

static void explain_plans(struct sim_g1 *g1, int64_t target_before)
{
	static const enum move_rule by_bound[] = {
		[G1_BY_LEAST] = MOVE_G1_YOUNG_LEAST,  [G1_BY_MOST] = MOVE_G1_YOUNG_MOST,
		[G1_BY_GOAL] = MOVE_G1_YOUNG_GOAL,    [G1_BY_ROOM] = MOVE_G1_YOUNG_ROOM,
		[G1_BY_MIXING] = MOVE_G1_YOUNG_MIXED,
	};
	const struct g1_policy *policy = &g1->policy;

	if (policy->young_target != target_before)
		sim_event_decision(&g1->heap, by_bound[policy->young_bound],
				   policy->young_target * policy->region, policy->young_target);
	if (policy->wants_marking)
		sim_g1_explain_marking(g1, 0);
}

void sim_g1_evacuate(struct sim_g1 *g1, const char *cause, bool for_humongous)
{
	struct g1_policy *policy = &g1->policy;
	struct g1_occupancy before = regions_occupancy(&g1->regions);
	struct g1_pause pause = { g1_plan_pause(policy, before), for_humongous,
				  .mutator_ns = g1->mutator_ns, .before = before };
	struct collection *gc =
		sim_event_begin(&g1->heap, pause.plan.is_mixed ? GC_MIXED : GC_YOUNG, cause);
	int64_t target_before = policy->young_target;

	if (pause.plan.starts_marking)
		sim_g1_begin_marking(g1);
	measure_survival(g1, &pause);
	copy_chosen(g1, &pause, gc);
	release_chosen(g1, &pause);
	if (sim_g1_has(g1, G1_RECLAIMS_HUMONGOUS))
		sim_g1_reclaim_humongous(g1);
	pause.after = regions_occupancy(&g1->regions);
	pause.survivor_bytes = (double)g1->regions.used[REGION_SURVIVOR];
	pause.ns = pause_times(g1, &pause);
	g1_take_pause(policy, &pause);
	g1->mutator_ns = 0;
	explain_plans(g1, target_before);
	sim_event_end(&g1->heap);
}
