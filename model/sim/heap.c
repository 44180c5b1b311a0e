// SPDX-License-Identifier: MIT
/* The simulator's owners and their objects. The rest is left to the collector's sim_ops. */

#include "model/sim/state.h"

#define FIRST_CAPACITY 64

struct heap *heap_create(const struct sizing *sizing, const char *const *names, int owners,
			 struct sink sink)
{
	const struct collector_traits *traits = traits_of(&sizing->jvm);
	const struct sim_ops *ops = traits->shares_regions    ? &sim_g1_ops
				    : traits->has_size_policy ? &sim_parallel_ops
							      : &sim_generations_ops;
	struct heap *heap = calloc(1, ops->size);

	if (!heap)
		return NULL;
	*heap = (struct heap){
		.ops = ops,
		.sizing = *sizing,
		.sink = sink,
		.names = names,
		.owners = calloc(owners + 1, sizeof(*heap->owners)),
		.ages.known = true,
		.current = { OBSERVED_GC, UNKNOWN, UNKNOWN },
		.threshold = sizing->settings.initial_threshold,
	};
	heap->sequence = sequence_start(&heap->sizing);
	if (heap->owners && ARRAY_RESERVE(&heap->young, FIRST_CAPACITY) &&
	    ARRAY_RESERVE(&heap->old, FIRST_CAPACITY) &&
	    ARRAY_RESERVE(&heap->spare, FIRST_CAPACITY) && ops->init(heap))
		return heap;
	heap_free(heap);
	return NULL;
}

void heap_free(struct heap *heap)
{
	if (!heap)
		return;
	free(heap->owners);
	free(heap->young.items);
	free(heap->old.items);
	free(heap->spare.items);
	if (heap->ops->free)
		heap->ops->free(heap);
	free(heap);
}

void heap_explain(struct heap *heap)
{
	heap->explains = true;
}

void heap_set_safety_check(struct heap *heap, bool on)
{
	heap->sequence.ignores_average = !on;
}

void heap_set_line(struct heap *heap, int64_t line)
{
	heap->line = line;
}

void heap_renew(struct heap *heap, int owner)
{
	heap->owners[owner].newest++;
}

void heap_settle(struct heap *heap, int owner)
{
	heap->owners[owner].first_live = heap->owners[owner].newest;
	heap->drops++;
}

void heap_drop(struct heap *heap, int owner)
{
	heap_renew(heap, owner);
	heap_settle(heap, owner);
}

int64_t heap_allocate(struct heap *heap, int owner, int64_t size, int64_t count)
{
	struct batch batch = { .size = size, .count = count, .owner = owner };

	if (owner != NO_OWNER)
		batch.set = heap->owners[owner].newest;
	heap->in_safepoint = false;
	count = heap->ops->allocate(heap, batch);
	return heap->exhausted ? -1 : count;
}

void heap_collect(struct heap *heap)
{
	heap->in_safepoint = false;
	heap->ops->collect(heap);
}

void heap_rest(struct heap *heap)
{
	if (heap->ops->rest)
		heap->ops->rest(heap);
}

static int64_t live_in(const struct heap *heap, const batch_list *batches)
{
	int64_t bytes = 0;

	for (size_t i = 0; i < batches->count; i++)
		if (batch_is_live(heap, batches->items[i]))
			bytes += batch_bytes(batches->items[i]);
	return bytes;
}

int64_t heap_live(const struct heap *heap)
{
	return live_in(heap, &heap->young) + live_in(heap, &heap->old);
}

/* Dead young objects need no record, and dead neighbours in old need one between them. */
static void drop_dead(const struct heap *heap, batch_list *batches)
{
	size_t kept = 0;

	for (size_t i = 0; i < batches->count; i++) {
		struct batch batch = batches->items[i];
		struct batch *last = kept ? &batches->items[kept - 1] : NULL;
		bool dead = !batch_is_live(heap, batch) && !batch.is_humongous;

		if (dead && batch.place != IN_OLD)
			continue;
		if (dead && last && last->region == batch.region && !batch_is_live(heap, *last)) {
			last->size = batch_bytes(*last) + batch_bytes(batch);
			last->count = 1;
		} else {
			batches->items[kept++] = batch;
		}
	}
	batches->count = kept;
}

void batches_add(struct heap *heap, batch_list *batches, struct batch batch)
{
	if (!batch.count || (batch.owner == NO_OWNER && batch.place != IN_OLD))
		return;
	if (batches->count == batches->capacity) {
		size_t before = batches->count;

		drop_dead(heap, batches);
		/* Grow unless half came free, or every call would have to drop the dead. */
		if (batches->count >= before / 2 && !ARRAY_RESERVE(batches, before + 1)) {
			heap->exhausted = true;
			return;
		}
	}
	batches->items[batches->count++] = batch;
}

const batch_list *batches_take(struct heap *heap, batch_list *batches)
{
	batch_list taken = *batches;

	*batches = heap->spare;
	batches->count = 0;
	heap->spare = taken;
	return &heap->spare;
}

void batches_reverse(batch_list *batches)
{
	for (size_t i = 0; i < batches->count / 2; i++) {
		struct batch first = batches->items[i];

		batches->items[i] = batches->items[batches->count - 1 - i];
		batches->items[batches->count - 1 - i] = first;
	}
}
