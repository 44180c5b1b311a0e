// SPDX-License-Identifier: MIT
/* Owners and their objects; all else is left to a family of collectors. */
#include <stdlib.h>

#include "model/sim/state.h"

#define FIRST_ROOM 64

static struct batches first_batches(void)
{
	return (struct batches){ malloc(FIRST_ROOM * sizeof(struct batch)), 0, FIRST_ROOM };
}

struct heap *heap_create(const struct sizing *sizing, const char *const *names, int owners,
			 struct sink sink)
{
	const struct sim_collector *family =
		traits_of(&sizing->jvm)->shares_regions ? &sim_g1_family : &generations_family;
	struct heap *heap = family->create(sizing);

	if (!heap)
		return NULL;
	*heap = (struct heap){
		.family = family,
		.sizing = *sizing,
		.sink = sink,
		.names = names,
		.owners = calloc(owners + 1, sizeof(*heap->owners)),
		.young = first_batches(),
		.old = first_batches(),
		.spare = first_batches(),
		.ages.known = true,
		.threshold = sizing->settings.initial_threshold,
	};
	if (heap->owners && heap->young.list && heap->old.list && heap->spare.list)
		return heap;
	heap_free(heap);
	return NULL;
}

void heap_free(struct heap *heap)
{
	if (!heap)
		return;
	free(heap->owners);
	free(heap->young.list);
	free(heap->old.list);
	free(heap->spare.list);
	heap->family->free(heap);
}

void heap_explain(struct heap *heap)
{
	heap->explains = true;
}

void heap_set_safety_check(struct heap *heap, bool on)
{
	heap->unsafe = !on;
}

void heap_set_line(struct heap *heap, int64_t line)
{
	heap->line = line;
}

void heap_renew(struct heap *heap, int owner)
{
	heap->owners[owner].newest = ++heap->sets;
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
	heap->in_stop = false;
	count = heap->family->allocate(heap, batch);
	return heap->exhausted ? -1 : count;
}

void heap_collect(struct heap *heap)
{
	heap->in_stop = false;
	heap->family->collect(heap);
}

void heap_rest(struct heap *heap)
{
	if (heap->family->rest)
		heap->family->rest(heap);
}

static int64_t live_in(const struct heap *heap, const struct batches *batches)
{
	int64_t bytes = 0;

	for (size_t i = 0; i < batches->count; i++)
		if (batch_is_live(heap, batches->list[i]))
			bytes += batch_bytes(batches->list[i]);
	return bytes;
}

int64_t heap_live(const struct heap *heap)
{
	return live_in(heap, &heap->young) + live_in(heap, &heap->old);
}

/* Dead young objects need no record, and dead neighbours in old need one between them. */
static void squeeze(const struct heap *heap, struct batches *batches)
{
	size_t kept = 0;

	for (size_t i = 0; i < batches->count; i++) {
		struct batch batch = batches->list[i];
		struct batch *last = kept ? &batches->list[kept - 1] : NULL;
		bool dead = !batch_is_live(heap, batch) && batch.region != HUMONGOUS;

		if (dead && batch.place != IN_OLD)
			continue;
		if (dead && last && last->region == batch.region && !batch_is_live(heap, *last)) {
			last->size = batch_bytes(*last) + batch_bytes(batch);
			last->count = 1;
		} else {
			batches->list[kept++] = batch;
		}
	}
	batches->count = kept;
}

static bool make_room(const struct heap *heap, struct batches *batches)
{
	squeeze(heap, batches);
	if (batches->count < batches->room / 2)
		return true;

	size_t room = max64(2 * batches->room, FIRST_ROOM);
	struct batch *list = realloc(batches->list, room * sizeof(*list));

	if (list)
		*batches = (struct batches){ list, batches->count, room };
	return list;
}

void batches_add(struct heap *heap, struct batches *batches, struct batch batch)
{
	if (!batch.count || (batch.owner == NO_OWNER && batch.place != IN_OLD))
		return;
	if (batches->count < batches->room || make_room(heap, batches))
		batches->list[batches->count++] = batch;
	else
		heap->exhausted = true;
}

const struct batches *batches_take(struct heap *heap, struct batches *batches)
{
	struct batches taken = *batches;

	*batches = heap->spare;
	batches->count = 0;
	heap->spare = taken;
	return &heap->spare;
}
