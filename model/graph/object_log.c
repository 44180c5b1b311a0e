// SPDX-License-Identifier: MIT
/*
 * A block's log is a list of chunks with two kinds of entry. An object's begins with two bytes: its
 * word in the block, its stored members, and a 0 bit. Its edges follow. Each is the step to its
 * target in words, a bit for whether a count of skipped slots follows, and a 1 bit. A 0 byte
 * follows the last entry.
 */
#include <errno.h>
#include <string.h>

#include "model/graph/store.h"

#define ENTRY_MOST_BYTES 24

/* Aligned to its size, so that it is found from a pointer into it. */
struct log_chunk {
	struct log_chunk *next;
	uint8_t bytes[LOG_CHUNK_BYTES - sizeof(void *)];
};

static struct log_chunk *chunk_of(const uint8_t *at)
{
	return (struct log_chunk *)(at - (uintptr_t)at % LOG_CHUNK_BYTES);
}

static bool ends_chunk(const uint8_t *at)
{
	return (uintptr_t)at % LOG_CHUNK_BYTES >= LOG_CHUNK_BYTES - ENTRY_MOST_BYTES;
}

static struct log_chunk *take_chunk(struct graph *graph, struct block *block)
{
	struct graph_store *store = graph->store;

	pthread_mutex_lock(&store->log_lock);

	struct log_chunk *chunk = store->free_chunks;

	if (chunk)
		store->free_chunks = chunk->next;
	else
		chunk = arena_take(&store->log_arena, graph->workspace, LOG_CHUNK_BYTES,
				   LOG_CHUNK_BYTES);
	pthread_mutex_unlock(&store->log_lock);
	block->chunk_count += chunk != NULL;
	return chunk;
}

/* Without memory for a chunk after it, the entry is dropped. */
static inline bool end_entry(struct graph *graph, struct block *block, uint8_t *end)
{
	if (ends_chunk(end)) {
		struct log_chunk *next = take_chunk(graph, block);

		if (!next) {
			*block->log_end = 0;
			return false;
		}
		chunk_of(end)->next = next;
		end = next->bytes;
	}
	*end = 0;
	block->log_end = end;
	return true;
}

static inline uint8_t *put_edge(uint8_t *at, struct edge_base *base, struct graph_edge edge)
{
	uint32_t skipped = edge.slot - base->slot;

	at = varint_put(at, step_between(base->target, edge.target) << 2 | (skipped != 0) << 1 | 1);
	advance_edge_base(base, edge);
	return skipped ? varint_put(at, skipped) : at;
}

static inline const uint8_t *take_edge(const uint8_t *at, struct edge_base *base,
				       struct graph_edge *edge)
{
	uint64_t code = varint_take(&at);

	edge->target = step_from(base->target, code >> 2);
	edge->slot = base->slot + (code & 2 ? varint_take(&at) : 0);
	advance_edge_base(base, *edge);
	return at;
}

static int log_edges(struct graph *graph, struct block *block, const struct graph_edge *edges,
		     size_t count)
{
	struct edge_base base = block->base;

	for (size_t i = 0; i < count; i++) {
		/* No object is at 0, or between words. */
		uint64_t word = edges[i].target % WORD ? 0 : edges[i].target / WORD;
		struct graph_edge edge = { edges[i].slot, word };

		if (!end_entry(graph, block, put_edge(block->log_end, &base, edge)))
			return -ENOMEM;
	}
	block->base = base;
	return 0;
}

int graph_add(struct graph *graph, const struct graph_object *object,
	      const struct graph_edge *edges, size_t count)
{
	if (!object->address || object->address % WORD)
		return -EINVAL;

	struct block *block = blocks_add(&graph->store->blocks, object->address);

	if (!block)
		return -ENOMEM;
	if (!block->log) {
		block->log = take_chunk(graph, block);
		if (!block->log)
			return -ENOMEM;
		block->log_end = block->log->bytes;
	}

	uint64_t word = object->address / WORD;
	unsigned head = (word % BLOCK_WORDS << HAS_BITS | stored_members(object)) << 1;

	block->log_end[0] = head;
	block->log_end[1] = head >> 8;
	block->base = first_edge_base(object, word);
	if (!end_entry(graph, block,
		       put_members(varint_put(block->log_end + 2, object->class), object)))
		return -ENOMEM;
	return log_edges(graph, block, edges, count);
}

int graph_add_edges(struct graph *graph, uint64_t address, const struct graph_edge *edges,
		    size_t count)
{
	struct block *block = blocks_find(&graph->store->blocks, address);

	return block && block->log ? log_edges(graph, block, edges, count) : -EINVAL;
}

static void forget_block(void *context, struct block *block)
{
	struct graph_store *store = context;

	if (!block->log)
		return;
	pthread_mutex_lock(&store->log_lock);
	chunk_of(block->log_end)->next = store->free_chunks;
	store->free_chunks = block->log;
	pthread_mutex_unlock(&store->log_lock);
	block->log = NULL;
	block->chunk_count = 0;
}

void graph_forget(struct graph *graph, uint64_t start, uint64_t end)
{
	blocks_each(&graph->store->blocks, start, end, forget_block, graph->store);
}

static const uint8_t *next_entry(const uint8_t *end)
{
	return ends_chunk(end) ? chunk_of(end)->next->bytes : end;
}

static bool is_edge(const uint8_t *entry)
{
	return *entry & 1;
}

/* Returns the object's word in its block. */
static inline uint32_t take_object(const uint8_t **at, struct graph_object *object)
{
	unsigned head = ((*at)[0] | (*at)[1] << 8) >> 1;

	*at += 2;
	object->class = varint_take(at);
	*at = next_entry(take_members(*at, head, object));
	return head >> HAS_BITS;
}

bool object_log_is_empty(const struct block *block)
{
	return !block->log || block->log_end == block->log->bytes;
}

void object_log_list(const struct block *block, struct logged_objects *objects)
{
	memset(objects->starts, 0, sizeof(objects->starts));
	for (const uint8_t *at = block->log->bytes; at != block->log_end;) {
		const uint8_t *entry = at;
		struct graph_object object;
		struct edge_base base = { 0 };
		struct graph_edge edge;
		uint32_t word = take_object(&at, &object);

		objects->starts[word / 64] |= 1ULL << word % 64;
		objects->entries[word] = entry;
		while (is_edge(at))
			at = next_entry(take_edge(at, &base, &edge));
	}
}

uint32_t object_log_next_start(const struct logged_objects *objects, uint32_t word)
{
	for (; word < BLOCK_WORDS; word = (word | 63) + 1) {
		uint64_t later = objects->starts[word / 64] >> word % 64;

		if (later)
			return word + __builtin_ctzll(later);
	}
	return BLOCK_WORDS;
}

void object_log_open(const struct block *block, const uint8_t *entry, struct graph_cursor *cursor)
{
	uint64_t word = block->number * BLOCK_WORDS + take_object(&entry, &cursor->object);

	cursor->object.address = word * WORD;
	cursor->at = entry;
	cursor->end = NULL;
	cursor->base = first_edge_base(&cursor->object, word);
}

bool object_log_next_edge(struct graph_cursor *cursor, struct graph_edge *edge)
{
	if (!is_edge(cursor->at))
		return false;
	cursor->at = next_entry(take_edge(cursor->at, &cursor->base, edge));
	edge->target *= WORD;
	return true;
}
