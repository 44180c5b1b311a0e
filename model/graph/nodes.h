/* SPDX-License-Identifier: MIT */
/*
 * A finished graph. Each block has an index of its objects' addresses, and their records.
 *
 * A record's first byte has four bits for one of the common forms, and four for the size of the
 * rest. Where four bits do not do, a varint follows: first the size, then the form. Then come the
 * stored members, and the edges. Each is one of the common targets or else the step to a node,
 * with two bits for the number of skipped slots. Where those do not do, a varint follows.
 */
#pragma once

#include <string.h>

#include "model/graph/store.h"

#define LONG_RECORD 15
#define LONG_SKIP 3
#define PART_WORDS 256
#define PARTS (BLOCK_WORDS / PART_WORDS)
#define GROUP_NODES 8

struct block_index {
	uint16_t before[PARTS + 1]; /* the number of objects before each part of the block */
	uint8_t words[];	    /* where each object starts in its part */
};

struct node_span {
	uint32_t first_node;
	uint32_t end_node;
	/* The offset from here of each group's first record. The records follow. */
	const uint32_t *groups;
	uint64_t bytes_per_64k; /* the mean size of 65536 records */
	struct block *block;
};

void nodes_free(struct graph *graph);

static inline size_t hint_count(const struct graph *graph)
{
	return (size_t)(graph->node_count >> graph->store->hint_shift) + 2;
}

static inline size_t group_bytes(const struct node_span *span)
{
	return divide_up(span->end_node - span->first_node, GROUP_NODES) * sizeof(*span->groups);
}

static inline uint32_t find_in_block(const struct block *block, uint64_t address)
{
	const struct block_index *index = block->index;
	uint32_t word = address / WORD % BLOCK_WORDS;
	const uint16_t *before = &index->before[word / PART_WORDS];
	const uint8_t *found =
		memchr(index->words + before[0], word % PART_WORDS, before[1] - before[0]);

	return found ? block->first_node + (found - index->words) : NO_NODE;
}

/* For graph_find(). The object's place in the index is estimated. */
static inline void nodes_prefetch_index(const struct graph *graph, uint64_t address)
{
	const struct block *block = blocks_find(&graph->store->blocks, address);
	uint32_t word = address / WORD % BLOCK_WORDS;

	if (!block || !block->index)
		return;
	__builtin_prefetch(&block->index->before[word / PART_WORDS]);
	__builtin_prefetch(&block->index->words[word * block->node_count / BLOCK_WORDS]);
}

static inline uint8_t *put_node_edge(const struct graph_store *store, uint8_t *at,
				     struct edge_base *base, struct graph_edge edge)
{
	uint32_t skipped = edge.slot - base->slot;
	uint64_t code = COMMON_TARGETS + step_between(base->target, edge.target);

	for (unsigned i = 0; code << 2 >= 128 && i < COMMON_TARGETS; i++)
		code = store->common_targets[i] == edge.target ? i : code;
	if (code < COMMON_TARGETS)
		edge.target = base->target;
	advance_edge_base(base, edge);
	at = varint_put(at, code << 2 | min64(skipped, LONG_SKIP));
	return skipped < LONG_SKIP ? at : varint_put(at, skipped);
}

static inline void take_node_edge(struct graph_cursor *cursor, struct graph_edge *edge)
{
	const uint8_t *at = cursor->at;
	uint64_t code = varint_take(&at);
	uint32_t skipped = code % 4 < LONG_SKIP ? code % 4 : varint_take(&at);
	bool is_common = code >> 2 < COMMON_TARGETS;

	cursor->at = at;
	edge->slot = cursor->base.slot + skipped;
	edge->target = step_from(cursor->base.target, is_common ? 0 : (code >> 2) - COMMON_TARGETS);
	advance_edge_base(&cursor->base, *edge);
	if (is_common)
		edge->target = cursor->graph->store->common_targets[code >> 2];
}
