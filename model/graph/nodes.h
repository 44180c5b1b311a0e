/* SPDX-License-Identifier: MIT */
/*
 * A finished graph. Each block has an index of its objects' addresses, and their records.
 *
 * A record's first byte has four bits for one of the common forms, and four for the size of the
 * rest. Where four bits do not do, a varint follows: first the size, then the form. Then come the
 * stored members, and edges whose targets are nodes.
 */
#pragma once

#include <string.h>

#include "model/graph/store.h"

#define LONG_RECORD 15
#define PART_WORDS 256
#define PARTS (BLOCK_WORDS / PART_WORDS)
#define GROUP_NODES 8
#define HINT_NODES 64

struct block_index {
	uint16_t before[PARTS + 1]; /* the number of objects before each part of the block */
	uint8_t words[];	    /* where each object starts in its part */
};

struct node_span {
	uint32_t first_node;
	uint32_t end_node;
	/* The offset from here of each group's first record. The records follow. */
	const uint32_t *groups;
	struct block *block;
};

void nodes_free(struct graph *graph);

static inline size_t hint_count(const struct graph *graph)
{
	return graph->node_count / HINT_NODES + 1;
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
