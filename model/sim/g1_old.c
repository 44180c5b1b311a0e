// SPDX-License-Identifier: MIT
/* How the simulated G1 finds garbage in old: marking, eager reclaim and full collections. */
#include "model/sim/g1.h"

/* What marking and a full collection are taken to cost. */
#define MARKING_NS 2500e3
#define MARKING_NS_AN_OBJECT 20.0
#define FULL_NS 3000e3
#define FULL_NS_AN_OBJECT 60.0

static int64_t regions_of(const struct sim_g1 *g1, struct batch humongous)
{
	return divide_up(humongous.size, g1->regions.size);
}

static void release_humongous(struct sim_g1 *g1, struct batch humongous)
{
	for (int32_t i = 0; i < regions_of(g1, humongous); i++)
		regions_release(&g1->regions, humongous.region + i);
}

/* Forgets old's dead objects. With `only_marked`, a humongous one must have been found dead. */
static void drop_dead(struct sim_g1 *g1, bool only_marked)
{
	struct heap *heap = &g1->heap;
	const batch_list *old = batches_take(heap, &heap->old);

	for (const struct batch *batch = old->items; batch < old->items + old->count; batch++) {
		if (batch_is_live(heap, *batch) ||
		    (batch->is_humongous && only_marked && !g1->regions.at[batch->region].garbage))
			batches_add(heap, &heap->old, *batch);
		else if (batch->is_humongous)
			release_humongous(g1, *batch);
	}
}

void sim_g1_reclaim_humongous(struct sim_g1 *g1)
{
	if (g1->regions.count[REGION_HUMONGOUS] && g1->reclaimed_drops != g1->heap.drops)
		drop_dead(g1, false);
	g1->reclaimed_drops = g1->heap.drops;
}

/* Takes the live objects off their regions' garbage, and counts them. */
static int64_t mark(struct sim_g1 *g1, const batch_list *batches)
{
	int64_t objects = 0;

	for (size_t i = 0; i < batches->count; i++) {
		struct batch batch = batches->items[i];
		struct sim_region *region = &g1->regions.at[batch.region];

		if (!batch_is_live(&g1->heap, batch))
			continue;
		region->garbage = batch.is_humongous ? 0 : region->garbage - batch_bytes(batch);
		objects += batch.count;
	}
	return objects;
}

static int64_t find_garbage(struct sim_g1 *g1)
{
	for (int32_t i = 0; i < g1->regions.total; i++)
		g1->regions.at[i].garbage = g1->regions.at[i].used;
	return mark(g1, &g1->heap.old) + mark(g1, &g1->heap.young);
}

void sim_g1_begin_marking(struct sim_g1 *g1)
{
	g1->marking_left_ns = MARKING_NS + MARKING_NS_AN_OBJECT * (double)find_garbage(g1);
}

static int compare_ranked(const void *a, const void *b)
{
	const struct ranked_region *one = a;
	const struct ranked_region *other = b;

	return (int)(one->live - other->live ?: one->index - other->index);
}

static double ranked_live(const void *context, int64_t regions)
{
	return (double)((const struct ranked_region *)context)[regions - 1].live_so_far;
}

static struct g1_candidates rank(struct sim_g1 *g1, struct ranking *ranking, bool retained)
{
	int64_t sum = 0;

	ranking->count = 0;
	for (int32_t i = 0; i < g1->regions.total; i++) {
		const struct sim_region *region = &g1->regions.at[i];
		int64_t live = region->used - region->garbage;

		if (region->kind == REGION_OLD && region->is_retained == retained &&
		    i != g1->to_old.cursor.region && g1_is_candidate(&g1->policy, live))
			ranking->regions[ranking->count++] = (struct ranked_region){ i, live };
	}
	qsort(ranking->regions, ranking->count, sizeof(*ranking->regions), compare_ranked);
	for (int64_t i = 0; i < ranking->count; i++)
		ranking->regions[i].live_so_far = sum += ranking->regions[i].live;
	return (struct g1_candidates){ ranking->count, { ranked_live, ranking->regions } };
}

struct g1_candidates sim_g1_rank_retained(struct sim_g1 *g1)
{
	return rank(g1, &g1->retained, true);
}

static void release_dead_regions(struct heap *heap)
{
	struct sim_g1 *g1 = sim_g1_of(heap);

	drop_dead(g1, true);
	for (int32_t i = 0; i < g1->regions.total; i++) {
		const struct sim_region *region = &g1->regions.at[i];

		if (region->kind != REGION_OLD || region->is_retained ||
		    region->garbage < region->used)
			continue;
		regions_release(&g1->regions, i);
		if (i == g1->to_old.cursor.region)
			g1->to_old.cursor.region = NO_REGION;
	}
	g1_take_marking(&g1->policy, regions_occupancy(&g1->regions),
			rank(g1, &g1->candidates, false));
}

void sim_g1_end_marking(struct sim_g1 *g1)
{
	bool frees_early = sim_g1_has(g1, G1_FREES_AT_REMARK);

	sim_event_pause(&g1->heap, "Remark", frees_early ? release_dead_regions : NULL);
	sim_event_pause(&g1->heap, "Cleanup", frees_early ? NULL : release_dead_regions);
}

static int compare_addresses(const void *a, const void *b)
{
	const struct batch *one = a;
	const struct batch *other = b;
	int64_t order = one->region - other->region ?: one->set - other->set
			?: one->owner - other->owner ?: one->count - other->count;

	return (order > 0) - (order < 0);
}

/* Frees every region but those whose objects stay where they are. */
static void release_for_compaction(struct sim_g1 *g1, bool is_maximal)
{
	struct sim_regions *regions = &g1->regions;
	int64_t dense = regions->size * (100 - g1->heap.sizing.settings.dead_percent) / 100;
	bool skips_dense = !is_maximal && sim_g1_has(g1, G1_SKIPS_DENSE_REGIONS);
	bool moves_humongous = is_maximal && sim_g1_has(g1, G1_MOVES_HUMONGOUS);

	for (int32_t i = 0; i < regions->total; i++) {
		struct sim_region *region = &regions->at[i];

		if (region->kind == REGION_HUMONGOUS && !moves_humongous)
			continue;
		if (skips_dense && region->used - region->garbage > dense)
			regions_set_kind(regions, i, REGION_OLD);
		else
			regions_release(regions, i);
		region->is_chosen = region->kind == REGION_FREE;
		region->is_retained = false;
	}
}

static void slide(struct sim_g1 *g1, struct region_cursor *cursor, struct batch batch)
{
	if (batch.is_humongous) {
		batch.region = regions_place_humongous(&g1->regions, batch.size);
		g1->heap.exhausted |= batch.region == NO_REGION;
		batches_add(&g1->heap, &g1->heap.old, batch_part(batch, !g1->heap.exhausted));
		return;
	}
	/* In the order of their addresses, objects never need more regions than they had. */
	while (batch.count && !g1->heap.exhausted) {
		struct placed placed = regions_place(&g1->regions, cursor, batch);

		sim_g1_record(g1, &g1->heap.old, batch, placed);
		g1->heap.exhausted |= !placed.count;
		batch.count -= placed.count;
	}
}

void sim_g1_compact(struct sim_g1 *g1, const char *cause, bool is_maximal)
{
	struct heap *heap = &g1->heap;
	struct region_cursor cursor = { REGION_OLD, NO_REGION, g1->regions.total };

	sim_event_begin(heap, GC_FULL, cause);
	drop_dead(g1, false);

	int64_t objects = find_garbage(g1);

	for (size_t i = 0; i < heap->young.count; i++) {
		struct batch batch = heap->young.items[i];

		batch.place = IN_OLD;
		batch.count = batch_is_live(heap, batch) ? batch.count : 0;
		batches_add(heap, &heap->old, batch);
		sim_event_move(heap, MOVE_COMPACTED, batch, UNKNOWN);
	}
	heap->young.count = 0;
	release_for_compaction(g1, is_maximal);

	const batch_list *old = batches_take(heap, &heap->old);

	qsort(old->items, old->count, sizeof(*old->items), compare_addresses);
	for (const struct batch *batch = old->items; batch < old->items + old->count; batch++) {
		if (g1->regions.at[batch->region].is_chosen)
			slide(g1, &cursor, *batch);
		else
			batches_add(heap, &heap->old, *batch);
	}
	g1->eden.region = g1->to_old.cursor.region = NO_REGION;
	g1_take_full(&g1->policy, regions_occupancy(&g1->regions), g1->mutator_ns,
		     FULL_NS + FULL_NS_AN_OBJECT * (double)objects);
	g1->mutator_ns = 0;
	sim_event_end(heap);
}
