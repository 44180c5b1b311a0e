// SPDX-License-Identifier: MIT
#include "user/tracer/marker.h"

#include <string.h>

#include "user/tracer/long_arrays.h"
#include "user/util/system.h"

/* A worker that is woken for less would only take a list from the one that has its pages. */
#define WAKING_BLOCKS 4
#define IDLE_NS (2 * MILLISECOND)
#define BYTES_FOR_A_WORKER (16 * MB)
#define CHASES 16

int marker_init(struct marker *marker)
{
	struct workspace *workspace = marker->graph->workspace;

	pthread_mutex_init(&marker->lock, NULL);
	pthread_cond_init(&marker->has_work, NULL);
	/* Pages that a worker never uses take no memory. */
	marker->workers = calloc(workspace->workers, sizeof(*marker->workers));
	for (; marker->workers && marker->worker_count < workspace->workers; marker->worker_count++)
		marker->workers[marker->worker_count].marker = marker;
	return block_map_init(&marker->map, workspace) ?: marker->workers ? 0 : -ENOMEM;
}

void marker_free(struct marker *marker)
{
	for (int i = 0; i < marker->worker_count; i++) {
		free(marker->workers[i].parser.edges.items);
		free(marker->workers[i].copy.items);
		free(marker->workers[i].values.items);
	}
	FOR_EACH_BLOCK(block, &marker->map)
		long_array_remove(marker, block);
	block_map_free(&marker->map);
	free(marker->workers);
	free(marker->changes.items);
}

static void enqueue(struct marker *marker, struct traced_block *block, enum marker_queue queue)
{
	pthread_mutex_lock(&marker->lock);
	block->next = NULL;
	if (marker->queues[queue].first)
		marker->queues[queue].last->next = block;
	else
		marker->queues[queue].first = block;
	marker->queues[queue].last = block;
	if (++marker->queues[queue].count == WAKING_BLOCKS)
		pthread_cond_broadcast(&marker->has_work);
	pthread_mutex_unlock(&marker->lock);
}

static enum marker_queue usual_queue(const struct marker *marker, const struct traced_block *block)
{
	return marker->defers_young && !(block_flags(&marker->map, block->start) & BLOCK_OLD)
		       ? QUEUE_SECOND
		       : QUEUE_FIRST;
}

int marker_add(struct marker *marker, uint64_t address)
{
	struct block_zone *zone = block_zone_of(&marker->map, address);
	uint32_t word = block_word(address);

	if (!zone || !address || address % WORD)
		return 0;

	struct traced_block *block =
		zone->blocks[block_index(address)] ?: block_map_add(&marker->map, zone, address);

	if (!block || offset_set_surely_has(&block->marked, word))
		return block ? 0 : -ENOMEM;
	pthread_mutex_lock(&block->lock);

	bool is_added = offset_set_add(&block->pending, &marker->map.pool, word);
	bool was_queued = block->is_queued;

	block->is_queued = true;
	block->last_target = max64(block->last_target, word);
	pthread_mutex_unlock(&block->lock);
	if (!was_queued)
		enqueue(marker, block, usual_queue(marker, block));
	return is_added ? 0 : -ENOMEM;
}

static void stop(struct marker *marker, int error)
{
	int other = 0;

	/* The end of an epoch must not hide a worse error. */
	while (error && (!other || other == -EAGAIN) &&
	       !atomic_compare_exchange_strong(&marker->error, &other, error))
		continue;
}

int marker_goes_on(struct marker *marker)
{
	struct workspace *workspace = marker->graph->workspace;

	if (!workspace->progress(workspace, "Reading the heap",
				 __atomic_load_n(&marker->counts.bytes, __ATOMIC_RELAXED),
				 marker->ranges->used_bytes))
		stop(marker, -ECANCELED);
	return marker->error;
}

/* Gives the block the place that has its pages already, or else the one unused for longest. */
static void hold(struct marker_worker *worker, struct traced_block *block)
{
	struct held_block *best = NULL;

	for (struct held_block *held = worker->held; held < worker->held + IMAGES; held++) {
		if (held->block)
			continue;
		if (!best || held->last_use < best->last_use || held->image.start == block->start)
			best = held;
		if (held->image.start == block->start)
			break;
	}
	if (!best)
		return;
	if (best->image.start != block->start || block->checks || block->rereads_stale)
		block_image_place(&best->image, block->start, worker->marker->ranges);
	best->block = block;
}

/* From the first queue that has any, and no more than this worker's share. */
static size_t dequeue(struct marker *marker, struct traced_block **blocks, size_t room)
{
	for (int queue = 0; queue < QUEUES; queue++) {
		if (!(marker->served >> queue & 1) || !marker->queues[queue].count)
			continue;

		size_t count = min64((int64_t)room, divide_up((int64_t)marker->queues[queue].count,
							      marker->running));

		for (size_t i = 0; i < count; i++) {
			blocks[i] = marker->queues[queue].first;
			marker->queues[queue].first = blocks[i]->next;
		}
		marker->queues[queue].count -= count;
		return count;
	}
	return 0;
}

static void add_counts(struct marker_counts *total, struct marker_counts *own)
{
	total->objects += own->objects;
	__atomic_store_n(&total->bytes, total->bytes + own->bytes, __ATOMIC_RELAXED);
	total->changes += own->changes;
	total->failures += own->failures;
	total->self_links += own->self_links;
	*own = (struct marker_counts){ 0 };
}

/* Returns how many it holds then. It waits if it has none, and returns 0 when the run is over. */
static size_t take_blocks(struct marker_worker *worker, size_t holding, bool was_busy)
{
	struct marker *marker = worker->marker;
	struct traced_block *blocks[IMAGES];
	size_t count = 0;

	pthread_mutex_lock(&marker->lock);
	add_counts(&marker->counts, &worker->counts);
	marker->busy -= was_busy;
	while (!marker->error && !(count = dequeue(marker, blocks, IMAGES - holding)) && !holding &&
	       marker->busy) {
		struct timespec until = timespec_of(clock_ns(CLOCK_MONOTONIC) + IDLE_NS);

		pthread_cond_clockwait(&marker->has_work, &marker->lock, CLOCK_MONOTONIC, &until);
	}
	if (holding + count)
		marker->busy++;
	else
		pthread_cond_broadcast(&marker->has_work);
	pthread_mutex_unlock(&marker->lock);
	for (size_t i = 0; i < count; i++)
		hold(worker, blocks[i]);
	return holding + count;
}

/* Keeps a block that has more pending objects, unless the run has failed. */
static bool keeps(struct marker_worker *worker, struct held_block *held, bool has_failed)
{
	struct traced_block *block = held->block;

	pthread_mutex_lock(&block->lock);

	bool has_more = block->is_queued = has_failed || block->pending.count;

	pthread_mutex_unlock(&block->lock);
	if (has_failed)
		enqueue(worker->marker, block, usual_queue(worker->marker, block));
	held->last_use = worker->batches;
	held->block = has_more && !has_failed ? block : NULL;
	return held->block;
}

/* Returns how many blocks it still holds. */
static size_t read_batch(struct marker_worker *worker)
{
	struct marker *marker = worker->marker;
	struct block_image *images[IMAGES];
	struct held_block *held[IMAGES];
	size_t count = 0;
	size_t holding = 0;
	bool loads = false;
	int error = marker->error;

	for (size_t i = 0; i < IMAGES; i++) {
		if (!worker->held[i].block)
			continue;
		held[count] = &worker->held[i];
		images[count] = &held[count]->image;
		error = error ?: block_visit_plan(worker, held[count]);
		loads |= images[count]->wanted & ~images[count]->loaded;
		count++;
	}
	error = error ?: block_image_load(images, count, marker->access);
	worker->batches++;
	for (size_t i = 0; i < count; i++) {
		error = error ?: block_visit(worker, held[i]);
		stop(marker, error);
		stop(marker, block_visit_end(worker, held[i], !error));
		holding += keeps(worker, held[i], error);
	}
	if (loads)
		worker->starved_batches = worker->counts.objects <= 4 && !worker->counts.changes
						  ? worker->starved_batches + 1
						  : 0;
	if (loads || !(worker->batches % 1024))
		marker_goes_on(marker);
	return holding;
}

static void work(void *context, int number)
{
	struct marker *marker = context;
	struct marker_worker *worker = &marker->workers[number];

	if (number >= marker->running)
		return;
	worker->starved_batches = 0;
	if (!worker->parser.table)
		worker->parser = marker->parser;
	for (size_t i = 0; i < IMAGES; i++)
		worker->held[i].image.start = 0;
	for (size_t holding = take_blocks(worker, 0, false); holding;)
		holding = take_blocks(worker, read_batch(worker), true);
	stop(marker, block_visit_flush_values(worker));
}

static int run(struct marker *marker, unsigned served, int workers)
{
	marker->served = served;
	marker->running = workers;
	marker->error = 0;
	marker->scattered = NULL;
	if (workers > 1)
		marker->graph->workspace->run(marker->graph->workspace, work, marker);
	else
		work(marker, 0);
	return marker->error;
}

int marker_run(struct marker *marker, unsigned served)
{
	return run(marker, served,
		   (int)min64(marker->worker_count,
			      1 + max64(marker->ranges->used_bytes, 0) / BYTES_FOR_A_WORKER));
}

static bool has_unread(const struct traced_block *block)
{
	for (uint32_t position = 0, word; offset_set_next(&block->pending, &position, &word);)
		if (!offset_set_has(&block->marked, word))
			return true;
	return false;
}

static bool has_reads(const struct traced_block *block)
{
	return block->pending.count || block->rereads_stale ||
	       (block->array && block->array->has_due);
}

static void queue_if_needed(struct marker *marker, struct traced_block *block,
			    enum marker_queue queue)
{
	if (block->is_queued || !(has_reads(block) || block->checks))
		return;
	block->is_queued = true;
	enqueue(marker, block, queue);
}

void marker_queue_anew(struct marker *marker, enum marker_queue leftovers)
{
	memset(marker->queues, 0, sizeof(marker->queues));
	marker->changes.count = 0;
	FOR_EACH_BLOCK(block, &marker->map) {
		bool is_stale = block->stale.count || long_array_flag(block->array, PIECE_STALE, 0);

		block->is_queued = false;
		block->rereads_stale = false;
		queue_if_needed(marker, block,
				!has_reads(block) ? QUEUE_CHECKS
				: is_stale	  ? usual_queue(marker, block)
						  : leftovers);
	}
}

int marker_reread(struct marker *marker)
{
	FOR_EACH_BLOCK(block, &marker->map) {
		if (!offset_set_merge(&block->pending, &marker->map.pool, &block->failed))
			return -ENOMEM;
		offset_set_clear(&block->failed, &marker->map.pool);
		block->rereads_stale = block->stale.count;
		long_array_flag(block->array, PIECE_STALE, PIECE_DUE);
		queue_if_needed(marker, block, usual_queue(marker, block));
	}
	return 0;
}

void marker_check(struct marker *marker, enum marker_checks checks)
{
	marker->changes.count = 0;
	FOR_EACH_BLOCK(block, &marker->map) {
		bool is_old = block_flags(&marker->map, block->start) & BLOCK_OLD;
		bool all = checks == CHECKS_ALL || (checks == CHECKS_OLD && is_old);

		if (all && block->unchecked.count)
			block->checks = CHECK_ALL;
		else if (block->watched.count && !block->checks)
			block->checks = CHECK_WATCHED;
		long_array_flag(block->array, PIECE_WATCHED | (all ? PIECE_UNCHECKED : 0),
				PIECE_DUE);
		queue_if_needed(marker, block, QUEUE_CHECKS);
	}
}

int marker_uncheck_all(struct marker *marker)
{
	FOR_EACH_BLOCK(block, &marker->map) {
		if (!offset_set_merge(&block->unchecked, &marker->map.pool, &block->marked))
			return -ENOMEM;
		long_array_flag(block->array, PIECE_IS_READ, PIECE_UNCHECKED);
	}
	return 0;
}

int marker_watch(struct marker *marker, uint64_t address)
{
	struct traced_block *block = block_map_find(&marker->map, address);
	uint32_t word = block_word(address);

	return !block || !offset_set_has(&block->marked, word) ||
			       offset_set_add(&block->watched, &marker->map.pool, word)
		       ? 0
		       : -ENOMEM;
}

static int chase(struct marker *marker, uint64_t address)
{
	struct traced_block *block = block_map_find(&marker->map, address);
	int error = 0;

	for (int i = 0; !error && i < CHASES; i++) {
		int64_t self_links = marker->counts.self_links;

		if (!block_map_make_stale(&marker->map, block, block_word(address), marker->round))
			return -ENOMEM;
		block->rereads_stale = true;
		queue_if_needed(marker, block, QUEUE_FIRST);
		error = run(marker, ALL_QUEUES, 1);
		if (marker->counts.self_links == self_links)
			break;
	}
	return error;
}

int marker_chase(struct marker *marker)
{
	int error = 0;

	for (size_t i = 0; !error && i < marker->changes.count; i++)
		if (block_flags(&marker->map, marker->changes.items[i].to) & BLOCK_HAS_DEAD_END)
			error = chase(marker, marker->changes.items[i].from);
	return error;
}

int64_t marker_young_objects(const struct marker *marker)
{
	int64_t objects = 0;

	FOR_EACH_BLOCK(block, &marker->map)
		objects += block_flags(&marker->map, block->start) & BLOCK_OLD
				   ? 0
				   : block->marked.count;
	return objects;
}

bool marker_has_pending(const struct marker *marker)
{
	FOR_EACH_BLOCK(block, &marker->map)
		if (has_unread(block) || long_array_flag(block->array, PIECE_UNREAD, 0))
			return true;
	return false;
}

bool marker_has_stale(const struct marker *marker)
{
	FOR_EACH_BLOCK(block, &marker->map)
		if ((block->rereads_stale && block->stale.count) ||
		    (block->array && block->array->has_due &&
		     long_array_flag(block->array, PIECE_STALE, 0)))
			return true;
	return false;
}
