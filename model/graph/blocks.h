/* SPDX-License-Identifier: MIT */
/* The blocks of addresses that hold objects, in a hash table that is read without a lock. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "model/graph/arena.h"
#include "model/graph/graph.h"

#define BLOCK_WORDS (GRAPH_BLOCK_BYTES / WORD)
#define CACHE_LINE_BYTES 64

struct block {
	uint64_t number; /* its address, divided by GRAPH_BLOCK_BYTES */

	/* While the graph is built: see object_log.c */
	struct log_chunk *log;
	uint8_t *log_end;
	struct edge_base base;
	uint32_t chunk_count;

	/* Once it is finished: see nodes.h */
	uint32_t first_node;
	uint32_t node_count;
	const struct block_index *index;
};

struct block_table {
	uint64_t mask;
	struct block *_Atomic slots[];
};

struct blocks {
	struct workspace *workspace;
	struct block_table *_Atomic table;
	pthread_mutex_t lock; /* for adding */
	size_t count;
	struct arena arena; /* keeps outgrown tables too, as a reader may still be in one */
};

int blocks_init(struct blocks *blocks, struct workspace *workspace);
void blocks_free(struct blocks *blocks);

/* A hash, of which the top bits are to be used. */
static inline uint64_t scatter(uint64_t value)
{
	return value * 0x9e3779b97f4a7c15;
}

/* Returns the slot that has this block, or the empty one for it. */
static inline uint64_t blocks_slot(struct block_table *table, uint64_t number, struct block **block)
{
	for (uint64_t slot = scatter(number) >> __builtin_clzll(table->mask);; slot++) {
		*block = atomic_load_explicit(&table->slots[slot & table->mask],
					      memory_order_acquire);
		if (!*block || (*block)->number == number)
			return slot & table->mask;
	}
}

static inline struct block *blocks_find(const struct blocks *blocks, uint64_t address)
{
	struct block *block;

	blocks_slot(blocks->table, address / GRAPH_BLOCK_BYTES, &block);
	return block;
}

/* Finds it or adds it. Returns NULL without memory. */
struct block *blocks_add(struct blocks *blocks, uint64_t address);

/* Those that overlap the range, in any order. */
void blocks_each(const struct blocks *blocks, uint64_t start, uint64_t end,
		 void (*visit)(void *context, struct block *block), void *context);
