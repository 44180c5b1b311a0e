// SPDX-License-Identifier: MIT
/* When Serial and CMS collect, and what they try before they give up. */
#include "model/sim/generations.h"

/* A TLAB starts at a fiftieth of eden. */
#define TLABS_PER_EDEN 50
#define IDLE_CYCLES 2

static bool init(struct heap *heap)
{
	generations_of(heap)->capacity[IN_OLD] = heap->sizing.initial_old;
	generations_lay_out_young(generations_of(heap), heap->sizing.initial_young);
	return true;
}

static struct spaces spaces_of(const int64_t *bytes)
{
	return (struct spaces){ bytes[IN_EDEN],
				bytes[IN_FROM],
				bytes[IN_OLD],
				UNKNOWN,
				UNKNOWN,
				UNKNOWN,
				.heap = bytes[IN_EDEN] + bytes[IN_FROM] + bytes[IN_OLD] };
}

void generations_measure(const struct heap *heap, struct spaces *used, struct spaces *capacity)
{
	const struct generations *gens = (const struct generations *)heap;

	*used = spaces_of(gens->used);
	*capacity = spaces_of(gens->capacity);
}

static struct sequence_spaces state_of(const struct generations *gens)
{
	return (struct sequence_spaces){ gens->used[IN_EDEN] + gens->used[IN_FROM],
					 gens->used[IN_TO], gens->used[IN_OLD],
					 gens->capacity[IN_OLD] };
}

bool generations_is_safe(const struct generations *gens)
{
	return sequence_is_safe(&gens->heap.sequence, state_of(gens));
}

struct collection *generations_begin(struct generations *gens, enum gc_kind kind, const char *cause)
{
	struct collection *gc = sim_event_begin(&gens->heap, kind, cause);

	gc->old_max = gens->heap.sizing.max_old;
	gc->to_space_before = gens->used[IN_TO];
	gc->average_before = gens->heap.sequence.average;
	return gc;
}

static int64_t survive(struct heap *heap, struct batch batch)
{
	return generations_put(generations_of(heap), IN_TO, batch, false);
}

static int64_t promote(struct heap *heap, struct batch batch)
{
	return generations_put(generations_of(heap), IN_OLD, batch, true);
}

void generations_swap_survivors(struct generations *gens, bool emptied)
{
	batch_list *young = &gens->heap.young;
	int64_t from = gens->used[IN_FROM];

	gens->used[IN_FROM] = gens->used[IN_TO];
	gens->used[IN_TO] = emptied ? 0 : from;
	if (emptied)
		gens->used[IN_EDEN] = 0;
	for (struct batch *batch = young->items; batch < young->items + young->count; batch++)
		if (batch->place != IN_EDEN)
			batch->place = batch->place == IN_TO ? IN_FROM : IN_TO;
}

/* Returns whether it succeeded, with no full collection to follow. */
static bool collect_young(struct generations *gens, const char *cause)
{
	struct heap *heap = &gens->heap;
	const struct jvm_identity *jvm = &heap->sizing.jvm;
	bool safe = generations_is_safe(gens);

	if (!safe && !rule_begins_before_test(jvm))
		return false;

	struct collection *gc = generations_begin(gens, GC_YOUNG, cause);

	gc->outcome = OUTCOME_REFUSED;
	gc->promoted = 0;
	if (safe) {
		copy_young(heap, gens->capacity[IN_TO], gc);
		/* They trade places even after a failure, which leaves both in use. */
		generations_swap_survivors(gens, gc->outcome == OUTCOME_OK);
	}
	if (gc->outcome == OUTCOME_OK) {
		gc->ages = heap->ages;
		copy_set_threshold(heap, gens->capacity[IN_TO], gc);
		gens->is_tight = false;
	}
	return !sim_event_end(heap);
}

static void collect_full(struct generations *gens, const char *cause, bool maximal)
{
	generations_begin(gens, GC_FULL, cause);
	generations_compact(gens, generations_dead_filler(gens, maximal));
	generations_resize(gens);
	sim_event_end(&gens->heap);
	gens->is_tight = gens->used[IN_EDEN] && !(rule_begins_before_test(&gens->heap.sizing.jvm) &&
						  generations_is_safe(gens));
}

static enum move_rule cycle_rule(const struct generations *gens)
{
	return sequence_cms_cycle(&gens->heap.sequence, state_of(gens));
}

/* With no clock, a cycle is over before the next allocation. */
static void run_cycle(struct generations *gens, enum move_rule rule)
{
	struct heap *heap = &gens->heap;

	if (!rule)
		return;
	sim_event_decision(heap, rule, gens->used[IN_OLD], heap->sizing.settings.cms_percent);
	sim_event_pause(heap, "Initial Mark", NULL);
	sim_event_pause(heap, "Remark", NULL);
	generations_begin(gens, GC_CYCLE, "CMS Initial Mark");
	generations_sweep(gens);
	heap->sequence.has_cycled = true;
	gens->is_tight = false;
	sim_event_end(&gens->heap);
}

static void rest(struct heap *heap)
{
	struct generations *gens = generations_of(heap);

	for (int i = 0; i < IDLE_CYCLES && cycle_rule(gens) == MOVE_CMS_OCCUPANCY; i++)
		run_cycle(gens, MOVE_CMS_OCCUPANCY);
	if (cycle_rule(gens) == MOVE_CMS_OCCUPANCY)
		sim_event_decision(heap, MOVE_CMS_ENDLESS, gens->used[IN_OLD],
				   heap->sizing.settings.cms_percent);
}

enum move_rule generations_direct_rule(const struct generations *gens, int64_t size)
{
	const struct sizing *sizing = &gens->heap.sizing;
	struct allocation_request request = {
		.size = size,
		.in_tlab = sizing->settings.use_tlab &&
			   size <= gens->capacity[IN_EDEN] / TLABS_PER_EDEN,
		.heap_is_tight = gens->is_tight,
		.eden_room = gens->capacity[IN_EDEN] - gens->used[IN_EDEN],
		.eden_capacity = gens->capacity[IN_EDEN],
	};

	return rules_of(&sizing->jvm)->direct(&sizing->jvm, &request);
}

/* After a collection, old is tried for any object that eden has no room for. */
static int64_t place(struct generations *gens, struct batch batch, bool collected)
{
	struct heap *heap = &gens->heap;
	enum move_rule rule = generations_direct_rule(gens, batch.size);
	int64_t count = rule ? 0 : generations_put(gens, IN_EDEN, batch, false);

	batches_add(heap, &heap->young, batch_part(batch, count));
	if (count || !(rule || collected))
		return count;
	count = generations_put(gens, IN_OLD, rule ? batch : batch_part(batch, 1), collected);
	sim_event_move(heap, rule ? rule : MOVE_HEAP_TIGHT, batch_part(batch, count),
		       rule == MOVE_PRETENURED ? heap->sizing.jvm.pretenure
					       : gens->capacity[IN_EDEN]);
	/* Garbage allocated in old is for the next sweep to free. */
	heap->drops += batch.owner == NO_OWNER;
	return count;
}

static void collect_for(struct generations *gens, int64_t size)
{
	bool begins = rule_begins_before_test(&gens->heap.sizing.jvm);
	bool skips_young = generations_direct_rule(gens, size) == MOVE_PRETENURED ||
			   (gens->is_tight && begins && !gens->heap.sequence.ignores_average);

	if (skips_young || !collect_young(gens, ALLOCATION_FAILURE) ||
	    (size > gens->capacity[IN_EDEN] && begins))
		collect_full(gens, ALLOCATION_FAILURE, false);
}

static int64_t allocate(struct heap *heap, struct batch batch)
{
	struct generations *gens = generations_of(heap);
	int64_t count = place(gens, batch, false);

	if (count)
		return count;
	collect_for(gens, batch.size);

	/* CMS's thread checks as soon as a collection ends, and runs beside the allocation. */
	enum move_rule cycle = cycle_rule(gens);

	count = place(gens, batch, true);
	if (!count) {
		collect_full(gens, ALLOCATION_FAILURE, true);
		return place(gens, batch, true);
	}
	run_cycle(gens, cycle);
	return count;
}

static void collect(struct heap *heap)
{
	collect_full(generations_of(heap), "System.gc()", false);
}

const struct sim_ops sim_generations_ops = {
	sizeof(struct generations), init, NULL, allocate, survive, promote, collect, rest,
	generations_measure
};
