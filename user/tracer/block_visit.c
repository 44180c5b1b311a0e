// SPDX-License-Identifier: MIT
#include "user/tracer/block_visit.h"

#include <string.h>

#include "user/tracer/cut_queues.h"
#include "user/tracer/long_arrays.h"

#define VALUES_BUFFER_BYTES (256 * KB)
/* A table of this length holds enough for its replacement to matter. */
#define FRAGILE_LENGTH 256
/* After this many batches of one or two objects, neighbours are read too. */
#define STARVED_BATCHES 256

/* An object, and where its copy is. */
struct copy {
	struct parsed_object parsed;
	const char *bytes;
	int64_t available;
	bool is_in_image;
};

static struct piece_pool *pool_of(const struct marker_worker *worker)
{
	return &worker->marker->map.pool;
}

static uint64_t address_in(const struct held_block *held, uint32_t word)
{
	return held->image.start + (uint64_t)word * WORD;
}

static void want_all(struct block_image *image, const struct offset_set *set)
{
	for (uint32_t position = 0, word; offset_set_next(set, &position, &word);)
		block_image_want(image, word);
}

int block_visit_plan(struct marker_worker *worker, struct held_block *held)
{
	struct traced_block *block = held->block;
	struct block_image *image = &held->image;

	pthread_mutex_lock(&block->lock);
	held->pending = offset_set_take(&block->pending);
	pthread_mutex_unlock(&block->lock);
	for (uint32_t position = 0, word; offset_set_next(&held->pending, &position, &word);)
		if (!offset_set_has(&block->marked, word))
			block_image_want(image, word);
	/* A list that has left the pages that were read will go on through the block. */
	if (image->loaded & image->settled && image->wanted & ~image->loaded)
		image->wanted |= image->settled;
	if (block->rereads_stale)
		held->rereads = offset_set_take(&block->stale);
	if (block->checks == CHECK_ALL)
		held->checks = offset_set_take(&block->unchecked);
	if (block->checks && !offset_set_merge(&held->checks, pool_of(worker), &block->watched))
		return -ENOMEM;
	want_all(image, &held->rereads);
	want_all(image, &held->checks);
	return 0;
}

int block_visit_end(struct marker_worker *worker, struct held_block *held, bool done)
{
	struct traced_block *block = held->block;
	struct piece_pool *pool = pool_of(worker);
	bool has_memory = true;

	if (done) {
		block->rereads_stale = false;
		block->checks = CHECK_NONE;
	} else {
		pthread_mutex_lock(&block->lock);
		has_memory = offset_set_merge(&block->pending, pool, &held->pending) &&
			     offset_set_merge(&block->stale, pool, &held->rereads) &&
			     offset_set_merge(&block->unchecked, pool, &held->checks);
		pthread_mutex_unlock(&block->lock);
	}
	offset_set_clear(&held->pending, pool);
	offset_set_clear(&held->rereads, pool);
	offset_set_clear(&held->checks, pool);
	return has_memory ? 0 : -ENOMEM;
}

int block_visit_flush_values(struct marker_worker *worker)
{
	size_t count = worker->values.count;

	worker->values.count = 0;
	worker->values_at += count;
	worker->values_room -= count;
	return count ? object_values_write(worker->marker->values, worker->values_at - count,
					   worker->values.items, count)
		     : 0;
}

static int keep_values(struct marker_worker *worker, struct copy *copy)
{
	struct parsed_object *parsed = &copy->parsed;
	const struct java_class *class = parsed->class;
	bool is_array = class->kind == CLASS_ARRAY;
	size_t bytes = is_array ? (size_t)parsed->object.length * class->element_bytes
				: (size_t)parsed->needed;

	if (is_array && class->element_type == JAVA_REFERENCE)
		return 0;
	if (worker->values.count + bytes >= worker->values_room) {
		int error = block_visit_flush_values(worker);

		worker->values_room = max64(VALUES_BUFFER_BYTES, (int64_t)bytes);
		worker->values_at =
			object_values_reserve(worker->marker->values, worker->values_room);
		if (error || !ARRAY_RESERVE(&worker->values, worker->values_room))
			return error ?: -ENOMEM;
	}
	memcpy(worker->values.items + worker->values.count,
	       copy->bytes + (is_array ? class->base_bytes : 0), bytes);
	parsed->object.values_at = worker->values_at + worker->values.count;
	worker->values.count += bytes;
	return 0;
}

static enum parse_result measure(const struct marker_worker *worker, const struct held_block *held,
				 uint32_t word, struct copy *copy)
{
	uint64_t address = address_in(held, word);

	return object_parser_measure(&worker->parser, address, copy->bytes, copy->available,
				     (int64_t)(held->image.limit - address), &copy->parsed);
}

static enum parse_result find_in_image(const struct marker_worker *worker,
				       const struct held_block *held, uint32_t word, uint32_t pages,
				       struct copy *copy)
{
	copy->bytes = held->image.bytes + (size_t)word * WORD;
	copy->available = block_image_available(pages, word);
	copy->is_in_image = true;
	return measure(worker, held, word, copy);
}

/* For an object that was known before the images were loaded. -EFAULT: there is none. */
static int find(struct marker_worker *worker, const struct held_block *held, uint32_t word,
		struct copy *copy)
{
	enum parse_result result = find_in_image(worker, held, word, held->image.loaded, copy);

	/* Each turn needs more than the last. */
	while (result == PARSE_NEEDS_MORE) {
		copy->available = copy->parsed.needed;
		if (!ARRAY_RESERVE(&worker->copy, copy->available + PARSER_SLACK_BYTES))
			return -ENOMEM;

		int error = heap_access_read(worker->marker->access, address_in(held, word),
					     worker->copy.items, copy->available);

		if (error)
			return error;
		copy->bytes = worker->copy.items;
		copy->is_in_image = false;
		result = measure(worker, held, word, copy);
	}
	return result == PARSED ? 0 : -EFAULT;
}

static int note_fragile(struct marker_worker *worker, struct traced_block *block, uint32_t word,
			unsigned flags)
{
	pthread_mutex_lock(&block->lock);

	bool is_added = offset_set_add(&block->fragile, pool_of(worker), word);

	pthread_mutex_unlock(&block->lock);
	block_zone_of(&worker->marker->map, block->start)->flags[block_index(block->start)] |=
		BLOCK_HAS_FRAGILE | flags;
	return is_added ? 0 : -ENOMEM;
}

static bool is_fragile(const struct block_map *map, uint64_t address)
{
	if (!(block_flags(map, address) & BLOCK_HAS_FRAGILE))
		return false;

	struct traced_block *block = block_map_find(map, address);

	pthread_mutex_lock(&block->lock);

	bool has = offset_set_has(&block->fragile, block_word(address));

	pthread_mutex_unlock(&block->lock);
	return has;
}

/* The highest object of each part, as compaction moves all that lies above what it moves. */
static void take_witness(struct traced_block *block, uint32_t word, const struct copy *copy)
{
	struct witness *witness = &block->witnesses[word / (SET_WORDS / WITNESSES)];
	size_t bytes =
		min64(min64(copy->parsed.size, copy->available), WITNESS_BYTES) & ~(WORD - 1);

	if (word >= witness->word)
		*witness = (struct witness){ word, bytes, copy->parsed.object.class,
					     copy->parsed.object.length,
					     witness_hash(copy->bytes, bytes) };
}

static int follow_edges(struct marker_worker *worker, struct traced_block *block,
			const struct copy *copy)
{
	struct marker *marker = worker->marker;
	uint64_t address = copy->parsed.object.address;
	bool leaves_old = false;
	bool is_self_linked = false;

	for (size_t i = 0; i < worker->parser.edges.count; i++) {
		uint64_t target = worker->parser.edges.items[i].target;
		int error = 0;

		leaves_old |= block_visit_note(&marker->map, block, target);
		is_self_linked |= target == address &&
				  cut_queues_is_successor(copy->parsed.class,
							  worker->parser.edges.items[i].slot);
		if (target - block->start >= GRAPH_BLOCK_BYTES || !copy->is_in_image ||
		    worker->nearby_count == MOST_NEARBY || target % WORD)
			error = marker_add(marker, target);
		else
			worker->nearby[worker->nearby_count++] = block_word(target);
		if (error)
			return error;
	}
	if (leaves_old && !offset_set_add(&block->remembered, pool_of(worker), block_word(address)))
		return -ENOMEM;
	worker->counts.self_links += is_self_linked;
	return is_self_linked ? note_fragile(worker, block, block_word(address), BLOCK_HAS_DEAD_END)
			      : 0;
}

/* Adds the object to the graph, or replaces it there. */
static int add_object(struct marker_worker *worker, struct traced_block *block, struct copy *copy)
{
	struct marker *marker = worker->marker;
	const struct parsed_object *parsed = &copy->parsed;
	uint32_t word = block_word(parsed->object.address);
	uint32_t marked = block->marked.count;

	if (!object_parser_find_edges(&worker->parser, parsed, copy->bytes))
		return -ENOMEM;
	if (parsed->class->number)
		memcpy(&copy->parsed.object.number, copy->bytes + parsed->class->number->offset,
		       parsed->class->number->type == JAVA_LONG ? sizeof(int64_t)
								: sizeof(int32_t));

	int error = parsed->is_long  ? long_array_add(marker, block, parsed)
		    : marker->values ? keep_values(worker, copy)
				     : 0;

	if (!error && !parsed->is_long)
		error = graph_add(marker->graph, &parsed->object, worker->parser.edges.items,
				  worker->parser.edges.count);
	if (!error && parsed->object.length >= FRAGILE_LENGTH &&
	    parsed->class->kind == CLASS_ARRAY && parsed->class->element_type == JAVA_REFERENCE)
		error = note_fragile(worker, block, word, 0);
	if (error || !offset_set_add(&block->marked, pool_of(worker), word))
		return error ?: -ENOMEM;
	if (block->marked.count > marked) {
		worker->counts.objects++;
		worker->counts.bytes += parsed->size;
	}
	if (marker->expects_changes) {
		take_witness(block, word, copy);
		if (!offset_set_add(&block->unchecked, pool_of(worker), word))
			return -ENOMEM;
	}
	return follow_edges(worker, block, copy);
}

static int read_nearby(struct marker_worker *worker, struct held_block *held)
{
	int error = 0;

	while (worker->nearby_count && !error) {
		uint32_t word = worker->nearby[--worker->nearby_count];
		struct copy copy;

		if (offset_set_has(&held->block->marked, word))
			continue;
		if (find_in_image(worker, held, word, held->image.current, &copy) == PARSED)
			error = add_object(worker, held->block, &copy);
		else
			error = marker_add(worker->marker, address_in(held, word));
	}
	return error;
}

static bool stays_in_old(const struct marker_worker *worker)
{
	for (size_t i = 0; i < worker->parser.edges.count; i++)
		if (!(block_flags(&worker->marker->map, worker->parser.edges.items[i].target) &
		      BLOCK_OLD))
			return false;
	return true;
}

/*
 * A list whose nodes are scattered gives one object for each system call. The like objects after
 * a node give more places to go on from; if they are garbage, no root leads to them in the graph.
 */
static int read_neighbours(struct marker_worker *worker, struct held_block *held, uint32_t word,
			   const struct parsed_object *node)
{
	uint32_t pages = held->image.current & held->image.settled;
	struct copy copy;
	int error = 0;

	for (word += node->size / WORD; !error && word < SET_WORDS &&
					find_in_image(worker, held, word, pages, &copy) == PARSED;
	     word += copy.parsed.size / WORD) {
		if (copy.parsed.class != node->class || offset_set_has(&held->block->marked, word))
			continue;
		if (!object_parser_find_edges(&worker->parser, &copy.parsed, copy.bytes))
			return -ENOMEM;
		if (stays_in_old(worker))
			error = add_object(worker, held->block, &copy) ?: read_nearby(worker, held);
	}
	return error;
}

static int read_pending(struct marker_worker *worker, struct held_block *held, uint32_t word)
{
	struct traced_block *block = held->block;
	struct copy copy;
	int error = find(worker, held, word, &copy);

	if (error == -EFAULT) {
		worker->counts.failures++;
		return offset_set_add(&block->failed, pool_of(worker), word)
			       ? note_fragile(worker, block, word, BLOCK_HAS_DEAD_END)
			       : -ENOMEM;
	}
	error = error ?: add_object(worker, block, &copy) ?: read_nearby(worker, held);
	if (error || copy.parsed.class->kind != CLASS_INSTANCE)
		return error;
	if (worker->starved_batches > STARVED_BATCHES)
		worker->marker->scattered = copy.parsed.layout;
	if (worker->marker->scattered == copy.parsed.layout)
		error = read_neighbours(worker, held, word, &copy.parsed);
	return error;
}

static int read_again(struct marker_worker *worker, struct held_block *held, uint32_t word)
{
	struct copy copy;
	int error = find(worker, held, word, &copy);

	/* It has died, or cannot be read. What the graph has of it is still stale. */
	if (error == -EFAULT)
		return offset_set_add(&held->block->stale, pool_of(worker), word) ? 0 : -ENOMEM;
	return error ?: add_object(worker, held->block, &copy) ?: read_nearby(worker, held);
}

struct check {
	struct marker_worker *worker;
	struct held_block *held;
	struct offset_set changed;
	int error;
};

static void note_change(struct marker *marker, uint64_t address, uint64_t target)
{
	pthread_mutex_lock(&marker->lock);

	struct root_link *change =
		marker->changes.count < MOST_CHANGES ? ARRAY_APPEND(&marker->changes) : NULL;

	if (change)
		*change = (struct root_link){ address, target };
	pthread_mutex_unlock(&marker->lock);
}

struct comparison {
	int64_t changes;
	bool is_consumed; /* it has come to refer to itself */
	bool leads_to_fragile;
};

static struct comparison compare_edges(struct marker_worker *worker, struct graph_cursor *cursor)
{
	const struct graph_edge *now = worker->parser.edges.items;
	const struct graph_edge *end = now ? now + worker->parser.edges.count : NULL;
	uint64_t address = cursor->object.address;
	struct comparison result = { 0 };
	struct graph_edge before;

	for (bool has_before = graph_next_edge(cursor, &before); has_before || now < end;) {
		bool is_gone = has_before && (now == end || before.slot < now->slot);
		bool is_new = !is_gone && (!has_before || now->slot < before.slot);

		if (is_gone || is_new || before.target != now->target) {
			result.is_consumed |= !is_gone && !is_new && now->target == address;
			if (!is_gone && !result.is_consumed && result.changes < 4)
				note_change(worker->marker, address, now->target);
			result.changes++;
		} else if (now->target != address) {
			result.leads_to_fragile |= is_fragile(&worker->marker->map, now->target);
		}
		now = is_gone ? now : now + 1;
		has_before = is_new ? has_before : graph_next_edge(cursor, &before);
	}
	return result;
}

static void check_object(void *context, struct graph_cursor *cursor)
{
	struct check *check = context;
	struct marker_worker *worker = check->worker;
	uint32_t word = block_word(cursor->object.address);
	struct copy copy;

	if (check->error || !offset_set_has(&check->held->checks, word))
		return;

	int error = find(worker, check->held, word, &copy);

	if (error || !object_parser_find_edges(&worker->parser, &copy.parsed, copy.bytes)) {
		worker->counts.changes += error == -EFAULT;
		check->error = error == -EFAULT ? 0 : error ?: -ENOMEM;
		return;
	}

	struct comparison result = compare_edges(worker, cursor);

	result.changes += copy.parsed.object.class != cursor->object.class ||
			  copy.parsed.object.length != cursor->object.length;
	worker->counts.changes += result.changes;
	/* A consumed node's earlier successor is what joins a queue's head to the rest. */
	if (result.is_consumed)
		return;
	if ((result.changes && !offset_set_add(&check->changed, pool_of(worker), word)) ||
	    ((result.changes || result.leads_to_fragile) &&
	     !offset_set_add(&check->held->block->watched, pool_of(worker), word)))
		check->error = -ENOMEM;
}

static int check_block(struct marker_worker *worker, struct held_block *held)
{
	struct check check = { worker, held };

	graph_each(worker->marker->graph, held->image.start, held->image.start + GRAPH_BLOCK_BYTES,
		   check_object, &check);
	for (uint32_t position = 0, word;
	     !check.error && offset_set_next(&check.changed, &position, &word);)
		check.error = read_again(worker, held, word);
	offset_set_clear(&check.changed, pool_of(worker));
	return check.error;
}

int block_visit(struct marker_worker *worker, struct held_block *held)
{
	struct traced_block *block = held->block;
	uint32_t word;
	int error = 0;

	worker->nearby_count = 0;
	for (uint32_t position = 0; !error && offset_set_next(&held->rereads, &position, &word);)
		error = read_again(worker, held, word);
	if (!error && held->checks.count)
		error = check_block(worker, held);
	for (uint32_t position = 0; !error && offset_set_next(&held->pending, &position, &word);)
		if (!offset_set_has(&block->marked, word))
			error = read_pending(worker, held, word);
	return error || !block->array ? error : long_array_read(worker, block);
}
