// SPDX-License-Identifier: MIT
/* Allocation in the simulated G1, and the collections that it sets off. */
#include "model/sim/g1.h"

static void release(struct heap *heap)
{
	struct sim_g1 *g1 = sim_g1_of(heap);

	free(g1->regions.at);
	free(g1->survivors.items);
	free(g1->eden_live);
	free(g1->candidates.regions);
	free(g1->retained.regions);
}

static bool init(struct heap *heap)
{
	struct sim_g1 *g1 = sim_g1_of(heap);

	g1_policy_start(&g1->policy, &heap->sizing);
	g1->policy.eden_survival.single = G1_MOST_SINGLE_REGIONS;

	int64_t total = g1->policy.max_heap;

	g1->eden = (struct region_cursor){ REGION_EDEN, NO_REGION };
	g1->to_survivor = buffer_start(REGION_SURVIVOR);
	g1->to_old = buffer_start(REGION_OLD);
	g1->eden_live = calloc(total, sizeof(*g1->eden_live));
	g1->candidates.regions = calloc(total, sizeof(struct ranked_region));
	g1->retained.regions = calloc(total, sizeof(struct ranked_region));
	return regions_init(&g1->regions, total, g1->policy.region) && g1->eden_live &&
	       g1->candidates.regions && g1->retained.regions && ARRAY_RESERVE(&g1->survivors, 1);
}

static void measure(const struct heap *heap, struct spaces *used, struct spaces *capacity)
{
	const struct sim_g1 *g1 = (const struct sim_g1 *)heap;
	const struct sim_regions *regions = &g1->regions;
	struct g1_occupancy now = regions_occupancy(regions);

	*used = *capacity = unknown_spaces;
	used->eden = regions->used[REGION_EDEN];
	used->survivor = regions->used[REGION_SURVIVOR];
	used->humongous = regions->used[REGION_HUMONGOUS];
	used->old = regions->used[REGION_OLD] + used->humongous;
	used->free = (g1->policy.committed - g1_used(now)) * regions->size;
	used->heap = used->eden + used->survivor + used->old;
	capacity->heap = g1->policy.committed * regions->size;
	capacity->eden = g1_eden_length(&g1->policy, now) * regions->size;
	capacity->survivor = now.survivor * regions->size;
	capacity->old = capacity->heap - capacity->eden - capacity->survivor;
}

void sim_g1_record(struct sim_g1 *g1, batch_list *batches, struct batch batch, struct placed placed)
{
	struct batch *last = batches->count ? &batches->items[batches->count - 1] : NULL;

	batch.count = placed.count;
	batch.region = placed.region;
	if (last && last->region == batch.region && last->owner == batch.owner &&
	    last->set == batch.set && last->size == batch.size && last->age == batch.age &&
	    last->place == batch.place)
		last->count += batch.count;
	else
		batches_add(&g1->heap, batches, batch);
}

static double ns_per_byte(const struct sim_g1 *g1)
{
	return (double)SECOND /
	       (double)known_or(g1->heap.sizing.settings.allocation_rate, SCENARIO_RATE);
}

/* After a pause, eden gets a region if there is any. */
static int64_t place_in_eden(struct sim_g1 *g1, struct batch batch, bool has_paused)
{
	struct g1_occupancy now = regions_occupancy(&g1->regions);
	int64_t count = 0;

	if (g1->policy.phase == G1_MARKING)
		batch.count = (int64_t)fmin(
			(double)batch.count,
			fmax(g1->marking_left_ns / ns_per_byte(g1) / (double)batch.size, 0) + 1);
	g1->eden.may_take = max64(g1_eden_length(&g1->policy, now) - now.eden, has_paused);
	while (count < batch.count) {
		struct placed placed = regions_place(&g1->regions, &g1->eden,
						     batch_part(batch, batch.count - count));

		if (!placed.count)
			break;
		sim_g1_record(g1, &g1->heap.young, batch, placed);
		count += placed.count;
	}
	return count;
}

static int64_t place_humongous(struct sim_g1 *g1, struct batch batch, bool has_paused)
{
	struct g1_occupancy now = regions_occupancy(&g1->regions);

	if (!has_paused && g1_humongous_needs_pause(&g1->policy, now, batch.size)) {
		sim_g1_explain_marking(g1, batch.size);
		return 0;
	}
	if (!has_paused &&
	    g1_needs_preventive(&g1->policy, now, divide_up(batch.size, g1->regions.size)))
		return 0;
	batch.region = regions_place_humongous(&g1->regions, batch.size);
	if (batch.region == NO_REGION)
		return 0;
	batch.count = 1;
	batch.place = IN_OLD;
	batch.is_humongous = true;
	batches_add(&g1->heap, &g1->heap.old, batch);
	sim_event_move(&g1->heap, MOVE_HUMONGOUS, batch, g1->regions.size);
	g1->reclaimed_drops = batch.owner == NO_OWNER ? UNKNOWN : g1->reclaimed_drops;
	return 1;
}

static void rest(struct heap *heap)
{
	if (sim_g1_of(heap)->policy.phase == G1_MARKING)
		sim_g1_end_marking(sim_g1_of(heap));
}

static int64_t allocate(struct heap *heap, struct batch batch)
{
	struct sim_g1 *g1 = sim_g1_of(heap);
	struct allocation_request request = { batch.size };
	bool is_humongous = rules_of(&heap->sizing.jvm)->direct(&heap->sizing.jvm, &request);
	int64_t (*place)(struct sim_g1 *, struct batch, bool) =
		is_humongous ? place_humongous : place_in_eden;
	const char *full_cause =
		sim_g1_has(g1, G1_NAMES_COMPACTION) ? "G1 Compaction Pause" : "Allocation Failure";

	if (g1->marking_left_ns <= 0)
		rest(heap);

	int64_t count = place(g1, batch, false);

	if (!count) {
		sim_g1_evacuate(g1,
				is_humongous ? "G1 Humongous Allocation" : "G1 Evacuation Pause",
				is_humongous);
		count = place(g1, batch, true);
	}
	for (int fulls = 0; !count && fulls < 2; fulls++) {
		sim_g1_compact(g1, full_cause, fulls);
		count = place(g1, batch, true);
	}

	double ns = (double)(count * batch.size) * ns_per_byte(g1);

	g1_commit(&g1->policy, g1_used(regions_occupancy(&g1->regions)));
	g1->mutator_ns += ns;
	g1->marking_left_ns -= ns;
	return count;
}

static void collect(struct heap *heap)
{
	sim_g1_compact(sim_g1_of(heap), "System.gc()", false);
}

const struct sim_ops sim_g1_ops = {
	sizeof(struct sim_g1), init,	release, allocate, sim_g1_survive,
	sim_g1_promote,	       collect, rest,	 measure
};
