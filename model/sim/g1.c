// SPDX-License-Identifier: MIT
/* G1, with a young generation of a fixed number of regions. */

#include "model/sim/state.h"

#define NO_REGION (-1)

enum phase {
	YOUNG_ONLY,
	WILL_MARK, /* the next pause starts marking */
	PREPARING, /* one more young pause, then mixed ones */
	MIXING,
};

/* Young regions are only counted. Every one but the last is full, waste included. */
struct young_space {
	int64_t regions;
	int64_t room; /* in the last */
};

struct old_region {
	int64_t used; /* 0: this entry is free */
	int64_t live; /* as of the last marking */
	bool chosen;
};

struct sim_g1 {
	struct heap heap;
	int64_t size;
	int64_t total;
	int64_t young_target;
	int64_t survivor_limit;
	struct young_space eden;
	struct young_space from;
	struct young_space to;
	int64_t old_regions;
	int64_t old_used;
	int64_t humongous_regions;
	int filling; /* the old region that promotion goes to */
	int next_free;
	enum phase phase;
	int64_t marked_changes;
	int64_t promotions;
	int64_t reclaimed_drops;
	struct old_region *old;
	struct old_region **candidates; /* the emptiest first */
	int64_t candidate_count;
	int64_t next_candidate;
	int64_t reclaimable;
};

static struct sim_g1 *regions_of(struct heap *heap)
{
	return (struct sim_g1 *)heap;
}

static void release(struct heap *heap)
{
	free(regions_of(heap)->old);
	free(regions_of(heap)->candidates);
}

static bool init(struct heap *heap)
{
	const struct sizing *sizing = &heap->sizing;
	struct sim_g1 *g1 = regions_of(heap);

	g1->size = sizing->jvm.region;
	g1->total = sizing->jvm.max_heap / g1->size;
	g1->young_target = sizing->max_young / g1->size;
	g1->survivor_limit = divide_up(g1->young_target, sizing->settings.survivor_ratio);
	g1->filling = NO_REGION;
	g1->old = calloc(g1->total, sizeof(*g1->old));
	g1->candidates = calloc(g1->total, sizeof(struct old_region *));
	return g1->old && g1->candidates;
}

static int64_t free_regions(const struct sim_g1 *g1)
{
	return g1->total - g1->eden.regions - g1->from.regions - g1->to.regions - g1->old_regions -
	       g1->humongous_regions;
}

static int64_t young_bytes(const struct sim_g1 *g1, struct young_space space)
{
	return space.regions * g1->size - space.room;
}

static int64_t eden_limit(const struct sim_g1 *g1)
{
	return min64(max64(g1->young_target - g1->from.regions, 1),
		     g1->eden.regions + free_regions(g1));
}

static void measure(const struct heap *heap, struct spaces *used, struct spaces *capacity)
{
	const struct sim_g1 *g1 = (const struct sim_g1 *)heap;

	*used = *capacity = unknown_spaces;
	used->eden = young_bytes(g1, g1->eden);
	used->survivor = young_bytes(g1, g1->from);
	used->humongous = g1->humongous_regions * g1->size;
	used->old = g1->old_used + used->humongous;
	used->free = free_regions(g1) * g1->size;
	used->heap = used->eden + used->survivor + used->old;
	capacity->heap = g1->total * g1->size;
	capacity->eden = max64(eden_limit(g1), g1->eden.regions) * g1->size;
	capacity->survivor = g1->from.regions * g1->size;
	capacity->old = capacity->heap - capacity->eden - capacity->survivor;
}

/* No object spans two regions. */
static int64_t fill_young(struct sim_g1 *g1, struct young_space *space, struct batch batch,
			  int64_t limit)
{
	int64_t count = rule_fitting(batch.size, batch.count, space->room);
	int64_t each = g1->size / batch.size;
	int64_t regions = min64(divide_up(batch.count - count, each),
				min64(limit - space->regions, free_regions(g1)));

	space->room -= count * batch.size;
	if (regions <= 0)
		return count;

	int64_t more = min64(batch.count - count, regions * each);

	space->regions += regions;
	space->room = g1->size - (more - (regions - 1) * each) * batch.size;
	return count + more;
}

static int64_t survive(struct heap *heap, struct batch batch)
{
	struct sim_g1 *g1 = regions_of(heap);

	return fill_young(g1, &g1->to, batch, g1->survivor_limit);
}

static void open_old_region(struct sim_g1 *g1)
{
	if (g1->filling != NO_REGION) {
		g1->old_used += g1->size - g1->old[g1->filling].used;
		g1->old[g1->filling].used = g1->size;
	}
	while (g1->old[g1->next_free].used)
		g1->next_free = (int)((g1->next_free + 1) % g1->total);
	g1->filling = g1->next_free;
	g1->old_regions++;
}

static int64_t promote(struct heap *heap, struct batch batch)
{
	struct sim_g1 *g1 = regions_of(heap);
	int64_t left = batch.count;

	batch.place = IN_OLD;
	while (left) {
		if (g1->filling == NO_REGION || g1->old[g1->filling].used + batch.size > g1->size) {
			if (free_regions(g1) <= 0)
				break;
			open_old_region(g1);
		}

		struct old_region *region = &g1->old[g1->filling];
		struct batch part =
			batch_part(batch, rule_fitting(batch.size, left, g1->size - region->used));

		part.region = g1->filling;
		batches_add(heap, &heap->old, part);
		region->used += batch_bytes(part);
		g1->old_used += batch_bytes(part);
		g1->promotions++;
		left -= part.count;
	}
	return batch.count - left;
}

static void free_old_region(struct sim_g1 *g1, int index)
{
	g1->old_used -= g1->old[index].used;
	g1->old[index] = (struct old_region){ 0 };
	g1->old_regions--;
	if (g1->filling == index)
		g1->filling = NO_REGION;
}

static int64_t regions_for(const struct sim_g1 *g1, struct batch humongous)
{
	return divide_up(humongous.size, g1->size) * humongous.count;
}

/* Drops old's dead objects. Only humongous ones free their regions by that alone. */
static void forget_dead(struct sim_g1 *g1)
{
	struct heap *heap = &g1->heap;
	const batch_list *old = batches_take(heap, &heap->old);

	for (const struct batch *batch = old->items; batch < old->items + old->count; batch++) {
		if (batch_is_live(heap, *batch))
			batches_add(heap, &heap->old, *batch);
		else if (batch->region == HUMONGOUS)
			g1->humongous_regions -= regions_for(g1, *batch);
	}
	g1->reclaimed_drops = heap->drops;
}

/* Moves what is live in the chosen regions. It never needs more regions than it frees. */
static void evacuate_chosen(struct sim_g1 *g1)
{
	struct heap *heap = &g1->heap;

	forget_dead(g1);

	const batch_list *old = batches_take(heap, &heap->old);

	for (struct batch *batch = old->items; batch < old->items + old->count; batch++) {
		if (batch->region == HUMONGOUS || !g1->old[batch->region].chosen) {
			batches_add(heap, &heap->old, *batch);
			batch->count = 0;
		}
	}
	for (int i = 0; i < g1->total; i++)
		if (g1->old[i].chosen)
			free_old_region(g1, i);
	for (struct batch *batch = old->items; batch < old->items + old->count; batch++)
		if (batch->count)
			heap->exhausted |= promote(heap, *batch) < batch->count;
}

static int compare_candidates(const void *a, const void *b)
{
	const struct old_region *one = *(struct old_region *const *)a;
	const struct old_region *other = *(struct old_region *const *)b;

	return (int)(one->live - other->live ?: one - other);
}

static void clean_up(struct heap *heap)
{
	struct sim_g1 *g1 = regions_of(heap);

	g1->phase = YOUNG_ONLY;
	if (g1->marked_changes == heap->drops + g1->promotions)
		return;
	g1->marked_changes = heap->drops + g1->promotions;
	g1->candidate_count = g1->next_candidate = g1->reclaimable = 0;
	forget_dead(g1);
	for (int i = 0; i < g1->total; i++)
		g1->old[i].live = 0;
	for (size_t i = 0; i < heap->old.count; i++)
		if (heap->old.items[i].region != HUMONGOUS)
			g1->old[heap->old.items[i].region].live += batch_bytes(heap->old.items[i]);
	for (int i = 0; i < g1->total; i++) {
		int64_t live = g1->old[i].live;

		if (g1->old[i].used && !live)
			free_old_region(g1, i);
		if (live && i != g1->filling && live < g1->size * G1_LIVE_THRESHOLD_PERCENT / 100) {
			g1->candidates[g1->candidate_count++] = &g1->old[i];
			g1->reclaimable += g1->size - live;
		}
	}
	qsort(g1->candidates, g1->candidate_count, sizeof(struct old_region *), compare_candidates);
	if (rule_g1_mixes(g1->reclaimable, heap->sizing.jvm.max_heap))
		g1->phase = PREPARING;
}

static void collect_candidates(struct sim_g1 *g1)
{
	/* At the least: a JVM's pause-time goal may add more. */
	int64_t count = min64(divide_up(g1->candidate_count, G1_MIXED_COUNT_TARGET),
			      g1->candidate_count - g1->next_candidate);
	int64_t before = g1->reclaimable;

	for (int i = 0; i < count; i++) {
		struct old_region *candidate = g1->candidates[g1->next_candidate++];

		candidate->chosen = true;
		g1->reclaimable -= g1->size - candidate->live;
	}
	evacuate_chosen(g1);
	sim_event_decision(&g1->heap, MOVE_G1_MIXED, before - g1->reclaimable, count);
	if (!rule_g1_mixes(g1->reclaimable, g1->heap.sizing.jvm.max_heap))
		g1->phase = YOUNG_ONLY;
}

static void consider_marking(struct sim_g1 *g1, int64_t request)
{
	const struct sizing *sizing = &g1->heap.sizing;
	int64_t old = (g1->old_regions + g1->humongous_regions) * g1->size + request;

	if (g1->phase != YOUNG_ONLY ||
	    !rule_g1_marks(old, sizing->jvm.max_heap, sizing->settings.g1_percent))
		return;
	g1->phase = WILL_MARK;
	sim_event_decision(&g1->heap, MOVE_G1_MARKING, old, sizing->settings.g1_percent);
}

/* Frees the young regions. What is still in them becomes old, as far as there is room. */
static void retire_young(struct sim_g1 *g1, bool survivors_too)
{
	struct heap *heap = &g1->heap;
	const batch_list *young = batches_take(heap, &heap->young);

	g1->eden = g1->from = (struct young_space){ 0 };
	for (size_t i = 0; i < young->count; i++) {
		struct batch batch = young->items[i];

		if (!batch_is_live(heap, batch))
			continue;
		if (batch.place == IN_TO) {
			batch.place = IN_FROM;
			batches_add(heap, &heap->young, batch);
			continue;
		}
		heap->exhausted |= promote(heap, batch) < batch.count;
		if (survivors_too)
			sim_event_move(heap, MOVE_COMPACTED, batch, UNKNOWN);
	}
	g1->from = g1->to;
	g1->to = (struct young_space){ 0 };
}

static void collect_young(struct sim_g1 *g1, const char *cause)
{
	struct heap *heap = &g1->heap;
	enum phase phase = g1->phase;
	struct collection *gc = sim_event_begin(heap, phase == MIXING ? GC_MIXED : GC_YOUNG, cause);
	int64_t survivor_capacity = g1->survivor_limit * g1->size;
	int64_t old_before = g1->old_used;

	gc->ages_before = heap->ages;
	copy_set_threshold(heap, survivor_capacity, gc);
	copy_young(heap, survivor_capacity, gc);
	retire_young(g1, false);
	gc->ages = heap->ages;
	/* As in a JVM, it includes the ends of regions that no object fitted. */
	if (gc->promoted == gc->promoted_by_age)
		gc->promoted_by_age = g1->old_used - old_before;
	gc->promoted = g1->old_used - old_before;
	if (g1->humongous_regions && g1->reclaimed_drops != heap->drops &&
	    release_has(heap->sizing.jvm.jdk, G1_RECLAIMS_HUMONGOUS))
		forget_dead(g1);
	if (phase == MIXING)
		collect_candidates(g1);
	if (phase == PREPARING)
		g1->phase = MIXING;
	consider_marking(g1, 0);
	sim_event_end(heap);
	/* With no clock, marking is over before the next allocation. */
	if (phase == WILL_MARK) {
		sim_event_pause(heap, "Remark", NULL);
		sim_event_pause(heap, "Cleanup", clean_up);
	}
}

static void collect_full(struct sim_g1 *g1, const char *cause)
{
	sim_event_begin(&g1->heap, GC_FULL, cause);
	for (int i = 0; i < g1->total; i++)
		g1->old[i].chosen = g1->old[i].used;
	evacuate_chosen(g1);
	retire_young(g1, true);
	g1->phase = YOUNG_ONLY;
	sim_event_end(&g1->heap);
}

static int64_t place(struct sim_g1 *g1, struct batch batch, bool is_humongous)
{
	struct heap *heap = &g1->heap;

	if (!is_humongous) {
		batch.count = fill_young(g1, &g1->eden, batch, eden_limit(g1));
		batches_add(heap, &heap->young, batch);
		return batch.count;
	}
	batch.count = 1;
	if (regions_for(g1, batch) > free_regions(g1))
		return 0;
	batch.place = IN_OLD;
	batch.region = HUMONGOUS;
	g1->humongous_regions += regions_for(g1, batch);
	batches_add(heap, &heap->old, batch);
	sim_event_move(heap, MOVE_HUMONGOUS, batch, g1->size);
	return 1;
}

static int64_t allocate(struct heap *heap, struct batch batch)
{
	struct sim_g1 *g1 = regions_of(heap);
	struct allocation_request request = { batch.size };
	bool is_humongous = rules_of(&heap->sizing.jvm)->direct(&heap->sizing.jvm, &request);
	const char *cause = is_humongous ? "G1 Humongous Allocation" : "G1 Evacuation Pause";

	if (is_humongous)
		consider_marking(g1, batch.size);

	int64_t count = is_humongous && g1->phase == WILL_MARK ? 0 : place(g1, batch, is_humongous);

	if (!count) {
		collect_young(g1, cause);
		count = place(g1, batch, is_humongous);
	}
	if (count)
		return count;
	collect_full(g1, release_has(heap->sizing.jvm.jdk, G1_NAMES_COMPACTION)
				 ? "G1 Compaction Pause"
				 : "Allocation Failure");
	return place(g1, batch, is_humongous);
}

static void collect(struct heap *heap)
{
	collect_full(regions_of(heap), "System.gc()");
}

const struct sim_ops sim_g1_ops = {
	sizeof(struct sim_g1), init, release, allocate, survive, promote, collect, NULL, measure
};
