// SPDX-License-Identifier: MIT
/* Filling, compacting and resizing the spaces of a heap with generations. */
#include "model/sim/generations.h"

#define LEAST_GROWTH (192 * KB)
#define MIN_FREE_PERCENT 40
#define MAX_FREE_PERCENT 70
#define MAXIMAL_EVERY 4

static void grow_old(struct generations *gens, int64_t bytes)
{
	const struct sizing *sizing = &gens->heap.sizing;

	gens->capacity[IN_OLD] =
		min64(gens->capacity[IN_OLD] + round_up(bytes, 4 * KB), sizing->max_old);
}

int64_t generations_put(struct generations *gens, enum sim_space place, struct batch batch,
			bool grow)
{
	int64_t limit = grow ? gens->heap.sizing.max_old : gens->capacity[place];

	batch.place = place;
	batch.count = rule_fitting(batch.size, batch.count, limit - gens->used[place]);
	gens->used[place] += batch_bytes(batch);
	if (gens->used[place] > gens->capacity[place])
		grow_old(gens, round_up(gens->used[place] - gens->capacity[place],
					max64(LEAST_GROWTH, batch.size)));
	if (place == IN_OLD)
		batches_add(&gens->heap, &gens->heap.old, batch);
	return batch.count;
}

void generations_lay_out_young(struct generations *gens, int64_t size)
{
	gens->capacity[IN_FROM] = gens->capacity[IN_TO] = sizing_survivor(&gens->heap.sizing, size);
	gens->capacity[IN_EDEN] = sizing_eden(&gens->heap.sizing, size);
}

/* MarkSweepDeadRatio: to save moving what lies above them, Serial keeps whole dead stretches. */
int64_t generations_dead_filler(struct generations *gens, bool maximal)
{
	struct heap *heap = &gens->heap;
	const batch_list *old = &heap->old;
	int64_t percent = heap->sizing.settings.dead_percent;
	int64_t dead = 0;
	int64_t filler = 0;

	if (!(++gens->fulls % MAXIMAL_EVERY) || maximal ||
	    !rules_of(&heap->sizing.jvm)->leaves_dead_space)
		return 0;
	for (size_t i = 0; i <= old->count; i++) {
		if (i < old->count && !batch_is_live(heap, old->items[i]))
			dead += batch_bytes(old->items[i]);
		else if (dead <= gens->capacity[IN_OLD] * percent / 100)
			filler = dead;
	}
	if (filler)
		sim_event_decision(heap, MOVE_DEAD_FILLER, filler, percent);
	return filler;
}

static void compact_old(struct generations *gens, int64_t filler)
{
	struct heap *heap = &gens->heap;
	const batch_list *old = batches_take(heap, &heap->old);

	gens->used[IN_OLD] = 0;
	for (size_t i = 0; i < old->count; i++) {
		struct batch batch = old->items[i];

		if (!batch_is_live(heap, batch)) {
			batch = (struct batch){ min64(batch_bytes(batch), filler), 1,
						.owner = NO_OWNER };
			filler -= batch.size;
		}
		if (batch.size)
			generations_put(gens, IN_OLD, batch, false);
	}
}

void generations_sweep(struct generations *gens)
{
	if (gens->swept_drops != gens->heap.drops)
		compact_old(gens, 0);
	gens->swept_drops = gens->heap.drops;
}

void generations_compact(struct generations *gens, int64_t filler)
{
	struct heap *heap = &gens->heap;

	compact_old(gens, filler);

	const batch_list *young = batches_take(heap, &heap->young);
	enum sim_space into = IN_OLD;

	gens->used[IN_EDEN] = gens->used[IN_FROM] = gens->used[IN_TO] = 0;
	/* Space by space. Once an object does not fit, none after it tries that space again. */
	for (enum sim_space from = IN_EDEN; from < IN_OLD; from++) {
		for (size_t i = 0; i < young->count; i++) {
			struct batch rest = young->items[i];

			while (rest.place == from && rest.count && batch_is_live(heap, rest)) {
				struct batch part =
					batch_part(rest, generations_put(gens, into, rest, false));

				part.place = into;
				if (into != IN_OLD)
					batches_add(heap, &heap->young, part);
				sim_event_move(heap,
					       into == IN_OLD ? MOVE_COMPACTED : MOVE_LEFT_YOUNG,
					       part, UNKNOWN);
				rest.count -= part.count;
				if (rest.count)
					into = (into + 1) % SIM_SPACES;
			}
		}
	}
}

void generations_resize(struct generations *gens)
{
	const struct sizing *sizing = &gens->heap.sizing;
	int64_t *capacity = &gens->capacity[IN_OLD];
	int64_t least =
		max64(gens->used[IN_OLD] * 100 / (100 - MIN_FREE_PERCENT), sizing->initial_old);
	int64_t most =
		max64(gens->used[IN_OLD] * 100 / (100 - MAX_FREE_PERCENT), sizing->initial_old);
	int64_t shrink =
		round_down(max64(*capacity - most, 0) / 100 * gens->shrink_percent, 4 * KB);

	/* It shrinks by none of the excess at first, then by a tenth, two fifths, and all. */
	gens->shrink_percent =
		*capacity <= most ? 0 : min64(max64(gens->shrink_percent * 4, 10), 100);
	if (least - *capacity >= LEAST_GROWTH)
		grow_old(gens, least - *capacity);
	else if (shrink >= LEAST_GROWTH)
		*capacity -= shrink;
	if (gens->used[IN_FROM] || gens->used[IN_TO] || gens->used[IN_EDEN])
		return;

	int64_t young = round_up(*capacity / sizing->settings.new_ratio, sizing->alignment);

	generations_lay_out_young(gens,
				  min64(max64(young, sizing->initial_young), sizing->max_young));
}
