// SPDX-License-Identifier: MIT
/* Parallel's collections, as one worker would do them. */
#include "model/policy/parallel_copy.h"
#include "model/policy/parallel_policy.h"
#include "model/policy/parallel_prefix.h"
#include "model/sim/generations.h"

/* Adaptive sizing goes by times. These are typical of a small program on one worker. */
#define START_NS 100e6
#define YOUNG_NS 330e3
#define YOUNG_NS_A_BYTE 0.11
#define FULL_NS 2200e3
#define FULL_NS_A_BYTE 0.05

/* After a full collection that left eden full, this many objects go to old before the next. */
#define TIGHT_ALLOCATIONS 63
/* Promoted objects alternate with their buffers' waste in pieces: at most so many, or so large. */
#define MOST_PIECES 64
#define LEAST_PIECE (64 * KB)

struct parallel_heap {
	struct generations gens;
	struct parallel_policy policy;
	struct parallel_compactions compactions;
	struct plab young_plab;
	struct plab old_plab;
	int64_t tight_allocations;
	double now_ns;
	ARRAY(struct old_extent) extents;
};

static struct parallel_heap *parallel_of(struct heap *heap)
{
	return (struct parallel_heap *)heap;
}

static void follow_policy(struct parallel_heap *parallel)
{
	const struct parallel_policy *policy = &parallel->policy;
	int64_t *capacity = parallel->gens.capacity;

	capacity[IN_EDEN] = policy->young.eden;
	capacity[IN_FROM] = survivor_capacity(policy->young.from);
	capacity[IN_TO] = survivor_capacity(policy->young.to);
	capacity[IN_OLD] = policy->old_capacity;
	parallel->gens.heap.threshold = policy->threshold;
}

static bool init(struct heap *heap)
{
	parallel_of(heap)->policy = parallel_policy_start(&heap->sizing);
	parallel_of(heap)->now_ns = START_NS;
	follow_policy(parallel_of(heap));
	return true;
}

static void free_extents(struct heap *heap)
{
	free(parallel_of(heap)->extents.items);
}

static int64_t old_room(const struct generations *gens)
{
	return gens->heap.sizing.max_old - gens->used[IN_OLD];
}

static void claim_old(struct parallel_heap *parallel, int64_t bytes)
{
	parallel_expand_old(&parallel->policy, parallel->gens.used[IN_OLD] += bytes);
	follow_policy(parallel);
}

static void list_old(struct heap *heap, struct batch batch)
{
	batch.place = IN_OLD;
	if (batch.size)
		batches_add(heap, &heap->old, batch);
}

static void list_waste(struct heap *heap, int64_t bytes)
{
	list_old(heap, (struct batch){ .size = bytes, .count = 1, .owner = NO_OWNER });
}

static int64_t survive(struct heap *heap, struct batch batch)
{
	struct generations *gens = generations_of(heap);
	struct plab_copied copied =
		plab_copy(&parallel_of(heap)->young_plab, batch.size, batch.count,
			  gens->capacity[IN_TO] - gens->used[IN_TO]);

	gens->used[IN_TO] += copied.claimed;
	return copied.count;
}

static int64_t promote(struct heap *heap, struct batch batch)
{
	struct parallel_heap *parallel = parallel_of(heap);
	struct plab *plab = &parallel->old_plab;
	int64_t piece = max64(divide_up(batch.count, MOST_PIECES), LEAST_PIECE / batch.size + 1);
	int64_t done = 0;

	for (bool fits = true; fits && done < batch.count;) {
		int64_t count = min64(piece, batch.count - done);
		int64_t left = plab->left;
		struct plab_copied copied =
			plab_copy(plab, batch.size, count, old_room(&parallel->gens));

		claim_old(parallel, copied.claimed);
		list_old(heap, batch_part(batch, copied.count));
		list_waste(heap, left + copied.claimed - copied.count * batch.size - plab->left);
		done += copied.count;
		fits = copied.count == count;
	}
	plab->is_closed |= done < batch.count;
	return done;
}

/* A worker pushes references on a stack as it finds them, so it copies the newest object first. */
static void copy_newest_first(struct parallel_heap *parallel, struct collection *gc)
{
	struct heap *heap = &parallel->gens.heap;

	parallel->young_plab = (struct plab){ PARALLEL_YOUNG_PLAB };
	parallel->old_plab = (struct plab){ PARALLEL_OLD_PLAB };
	batches_reverse(&heap->young);
	copy_young(heap, parallel->gens.capacity[IN_TO], gc);
	batches_reverse(&heap->young);
	list_waste(heap, parallel->old_plab.left);

	/* Promotion is old's growth, waste included. Without overflow, all of it is by age. */
	int64_t growth = parallel->gens.used[IN_OLD] - gc->before.old;

	if (gc->promoted_by_age == gc->promoted)
		gc->promoted_by_age = growth;
	gc->promoted = growth;
}

static struct parallel_collection end_pause(struct parallel_heap *parallel, double pause_ns)
{
	const struct generations *gens = &parallel->gens;
	const struct collection *gc = &gens->heap.current.gc;

	return (struct parallel_collection){
		.end_ns = parallel->now_ns += pause_ns,
		.pause_ns = pause_ns,
		.is_requested = gc_is_system_gc(gc),
		.from = gens->used[IN_FROM],
		.has_failed = gc->outcome == OUTCOME_FAILED,
		.has_overflowed = parallel->young_plab.is_closed,
		.promoted = gc->promoted,
		.eden = gens->used[IN_EDEN],
		.old = gens->used[IN_OLD],
		.padded_promotion = (int64_t)gens->heap.sequence.average.padded,
	};
}

/* Returns whether it succeeded, with no full collection to follow. */
static bool collect_young(struct parallel_heap *parallel, const char *cause)
{
	struct generations *gens = &parallel->gens;

	if (!generations_is_safe(gens))
		return false;

	struct collection *gc = generations_begin(gens, GC_YOUNG, cause);

	copy_newest_first(parallel, gc);

	double copied = (double)(gens->used[IN_TO] + gc->promoted);

	if (gc->outcome == OUTCOME_OK)
		generations_swap_survivors(gens, true);

	struct parallel_collection ended = end_pause(parallel, YOUNG_NS + YOUNG_NS_A_BYTE * copied);

	parallel_after_young(&parallel->policy, &ended);
	follow_policy(parallel);
	if (gc->outcome == OUTCOME_OK) {
		gc->ages = gens->heap.ages;
		gc->threshold = gens->heap.threshold;
	}
	gc->next_survivor = gens->capacity[IN_TO];
	return !sim_event_end(&gens->heap);
}

static int64_t dead_prefix(struct parallel_heap *parallel, bool is_maximal)
{
	struct heap *heap = &parallel->gens.heap;
	struct parallel_marking marking = { .count = heap->old.count,
					    .capacity = parallel->policy.old_capacity,
					    .young_live = heap_live(heap),
					    .is_maximal = is_maximal };

	if (!ARRAY_RESERVE(&parallel->extents, heap->old.count)) {
		heap->exhausted = true;
		return 0;
	}
	for (size_t i = 0; i < heap->old.count; i++) {
		struct batch batch = heap->old.items[i];
		int64_t live = batch_is_live(heap, batch) ? batch_bytes(batch) : 0;

		parallel->extents.items[i] = (struct old_extent){ batch_bytes(batch), live };
		marking.young_live -= live;
	}
	marking.extents = parallel->extents.items;
	return parallel_dead_prefix(&parallel->compactions, &heap->sizing, &marking);
}

static void collect_full(struct parallel_heap *parallel, const char *cause, bool is_maximal)
{
	struct generations *gens = &parallel->gens;
	struct collection *gc = generations_begin(gens, GC_FULL, cause);
	int64_t dead = dead_prefix(parallel, is_maximal);

	if (dead)
		sim_event_decision(&gens->heap, MOVE_DENSE_PREFIX, dead, UNKNOWN);
	generations_compact(gens, dead);

	struct parallel_collection ended =
		end_pause(parallel, FULL_NS + FULL_NS_A_BYTE * (double)heap_live(&gens->heap));

	/* The spaces cannot move while to-space holds what the others had no room for. */
	ended.is_requested |= gens->used[IN_TO] > 0;
	parallel_after_full(&parallel->policy, &ended);
	follow_policy(parallel);
	gc->next_survivor = gens->capacity[IN_TO];
	sim_event_end(&gens->heap);
}

static bool tries_young_first(const struct parallel_heap *parallel)
{
	return release_has(parallel->gens.heap.sizing.jvm.jdk, PARALLEL_BLAMES_ERGONOMICS);
}

/* For any reason but a young collection that was refused or failed. */
static void collect_both(struct parallel_heap *parallel, const char *cause, bool is_maximal)
{
	if (tries_young_first(parallel))
		collect_young(parallel, cause);
	collect_full(parallel, cause, is_maximal);
}

static void take_time(struct parallel_heap *parallel, struct batch allocated)
{
	int64_t rate = parallel->gens.heap.sizing.settings.allocation_rate;

	if (rate > 0)
		parallel->now_ns += (double)batch_bytes(allocated) * SECOND / (double)rate;
}

static int64_t place_in_eden(struct parallel_heap *parallel, struct batch batch)
{
	struct heap *heap = &parallel->gens.heap;

	batch.count = generations_put(&parallel->gens, IN_EDEN, batch, false);
	batches_add(heap, &heap->young, batch);
	take_time(parallel, batch);
	return batch.count;
}

static int64_t place_in_old(struct parallel_heap *parallel, struct batch batch, int64_t most)
{
	struct generations *gens = &parallel->gens;

	batch.count = rule_fitting(batch.size, min64(batch.count, most), old_room(gens));
	claim_old(parallel, batch_bytes(batch));
	list_old(&gens->heap, batch);
	sim_event_move(&gens->heap, generations_direct_rule(gens, batch.size) ?: MOVE_HEAP_TIGHT,
		       batch, gens->capacity[IN_EDEN]);
	take_time(parallel, batch);
	return batch.count;
}

static int64_t place_after_collection(struct parallel_heap *parallel, struct batch batch)
{
	return place_in_eden(parallel, batch) ?: place_in_old(parallel, batch, 1);
}

static void collect_for(struct parallel_heap *parallel, int64_t size, bool is_large)
{
	const struct generations *gens = &parallel->gens;

	if (!tries_young_first(parallel)) {
		if (is_large || !collect_young(parallel, ALLOCATION_FAILURE))
			collect_full(parallel, ALLOCATION_FAILURE, false);
		return;
	}
	if (!collect_young(parallel, ALLOCATION_FAILURE))
		collect_full(parallel, "Ergonomics", false);
	else if (size > gens->capacity[IN_EDEN])
		collect_both(parallel, ALLOCATION_FAILURE, false);
	if (!is_large && size > gens->capacity[IN_EDEN] - gens->used[IN_EDEN])
		parallel->tight_allocations = TIGHT_ALLOCATIONS;
}

static int64_t allocate(struct heap *heap, struct batch batch)
{
	struct parallel_heap *parallel = parallel_of(heap);
	int64_t count = place_in_eden(parallel, batch);

	if (count)
		return count;

	bool is_large = generations_direct_rule(&parallel->gens, batch.size);

	count = place_in_old(parallel, batch, is_large ? batch.count : parallel->tight_allocations);
	if (count) {
		parallel->tight_allocations -= is_large ? 0 : count;
		return count;
	}
	parallel->tight_allocations = 0;
	collect_for(parallel, batch.size, is_large);
	count = place_after_collection(parallel, batch);
	if (count)
		return count;
	collect_both(parallel, ALLOCATION_FAILURE, true);
	return place_after_collection(parallel, batch);
}

static void collect(struct heap *heap)
{
	collect_both(parallel_of(heap), "System.gc()", true);
}

const struct sim_ops sim_parallel_ops = {
	.size = sizeof(struct parallel_heap),
	.init = init,
	.free = free_extents,
	.allocate = allocate,
	.survive = survive,
	.promote = promote,
	.collect = collect,
	.measure = generations_measure,
};
