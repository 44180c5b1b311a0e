/* SPDX-License-Identifier: MIT */
/* A set of the words of one block: a short list, or a bitmap once that is smaller or faster. */
#pragma once

#include <pthread.h>

#include "model/graph/arena.h"
#include "model/graph/graph.h"

#define SET_WORDS (GRAPH_BLOCK_BYTES / WORD)
#define PIECE_SIZES 16

/* Memory in powers of two, from 64 bytes, which is used again. Any thread may use it. */
struct piece_pool {
	struct workspace *workspace;
	pthread_mutex_t lock;
	struct arena arena;
	void *released[PIECE_SIZES];
};

/* Zeroed, or NULL. */
void *piece_pool_take(struct piece_pool *pool, size_t bytes);
void piece_pool_release(struct piece_pool *pool, void *piece, size_t bytes);

/* Start it zeroed. One thread may use it at a time, but for offset_set_surely_has(). */
struct offset_set {
	uint64_t *bits;
	union {
		uint16_t few[4];
		uint16_t *list;
	};
	uint32_t count;
};

bool offset_set_lists(const struct offset_set *set, uint32_t word);
bool offset_set_grow(struct offset_set *set, struct piece_pool *pool, uint32_t word);
void offset_set_clear(struct offset_set *set, struct piece_pool *pool);

/* Gives each word in turn. `position` starts at 0. */
bool offset_set_next(const struct offset_set *set, uint32_t *position, uint32_t *word);

/* These two return false without memory. */
bool offset_set_merge(struct offset_set *set, struct piece_pool *pool,
		      const struct offset_set *other);

static inline bool offset_set_add(struct offset_set *set, struct piece_pool *pool, uint32_t word)
{
	if (!set->bits)
		return offset_set_grow(set, pool, word);

	uint64_t bits = set->bits[word / 64];

	set->count += !(bits >> word % 64 & 1);
	__atomic_store_n(&set->bits[word / 64], bits | 1ULL << word % 64, __ATOMIC_RELAXED);
	return true;
}

/* While another thread adds to the set. It may miss a word that is there. */
static inline bool offset_set_surely_has(const struct offset_set *set, uint32_t word)
{
	const uint64_t *bits = __atomic_load_n(&set->bits, __ATOMIC_ACQUIRE);

	return bits && __atomic_load_n(&bits[word / 64], __ATOMIC_RELAXED) >> word % 64 & 1;
}

static inline bool offset_set_has(const struct offset_set *set, uint32_t word)
{
	return set->bits ? offset_set_surely_has(set, word) : offset_set_lists(set, word);
}

/* Leaves the set empty. */
static inline struct offset_set offset_set_take(struct offset_set *set)
{
	struct offset_set taken = *set;

	*set = (struct offset_set){ 0 };
	return taken;
}
