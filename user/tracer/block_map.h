/* SPDX-License-Identifier: MIT */
/* What a trace knows of each block of the heap. */
#pragma once

#include <stdatomic.h>

#include "user/tracer/heap_moves.h"
#include "user/tracer/offset_set.h"

#define ZONE_BLOCKS 16384
#define ZONE_BYTES ((uint64_t)ZONE_BLOCKS * GRAPH_BLOCK_BYTES)
#define ZONES ((1ULL << 48) / ZONE_BYTES)
#define WITNESSES 4
#define WITNESS_BYTES 48
#define FILTER_WORDS 8

/* An object that is read again after a collection, to see whether its block has moved. */
struct witness {
	uint16_t word;
	uint16_t bytes; /* that the hash covers; 0: there is no witness */
	uint32_t class;
	uint32_t length;
	uint32_t hash;
};

enum block_check {
	CHECK_NONE,
	CHECK_WATCHED,
	CHECK_ALL, /* the unchecked ones too */
};

struct traced_block {
	uint64_t start;
	struct traced_block *next; /* in its queue */

	/* These are for the worker that holds the block. */
	struct offset_set marked;     /* the objects that were read */
	struct offset_set remembered; /* those with a reference into young */
	struct offset_set stale;      /* those with a reference into a block that was forgotten */
	struct offset_set unchecked;  /* those that were not compared with the heap since */
	struct offset_set watched;    /* those that every check compares */
	struct offset_set failed;     /* targets at which no object could be read */
	uint32_t stale_round;	      /* in which the edges of `stale` were right */
	bool rereads_stale;
	enum block_check checks;
	bool has_moved;
	bool has_all_moved;	  /* by each of its witnesses */
	struct long_array *array; /* the last object, if it is one */
	struct witness witnesses[WITNESSES];
	uint64_t targets[FILTER_WORDS]; /* a Bloom filter: see block_filter_bit() */

	pthread_mutex_t lock; /* of the rest */
	struct offset_set pending;
	struct offset_set fragile; /* large arrays and dead ends, whose referrers are watched */
	uint16_t last_target;	   /* the highest word that was ever pending */
	bool is_queued;		   /* or held */
};

enum block_flag {
	BLOCK_OLD = 1,
	BLOCK_VACATED = 2,
	BLOCK_HAS_FRAGILE = 4,
	BLOCK_HAS_DEAD_END = 8, /* a failed target, or a node that is its own successor */
};

struct block_zone {
	uint64_t start;
	struct traced_block *_Atomic blocks[ZONE_BLOCKS];
	uint32_t forgotten[ZONE_BLOCKS]; /* the round that began by forgetting it, last */
	_Atomic uint8_t flags[ZONE_BLOCKS];
};

struct block_map {
	struct piece_pool pool;
	struct block_zone **zones;	  /* by address; only those near the heap exist */
	ARRAY(struct block_zone *) known; /* the same, in rising order */
};

int block_map_init(struct block_map *map, struct workspace *workspace);
void block_map_free(struct block_map *map);

/* Sets BLOCK_OLD for the used blocks that are not young. With `anew`, the others lose it. */
int block_map_classify(struct block_map *map, const struct heap_ranges *ranges, bool anew);
void block_map_flag(struct block_map *map, const address_ranges *ranges, enum block_flag flag);

/* Any thread may call it. NULL without memory. */
struct traced_block *block_map_add(struct block_map *map, struct block_zone *zone,
				   uint64_t address);
/* Not its long array. */
void block_map_remove(struct block_map *map, struct traced_block *block, uint32_t round);

/* The object's references were right until the end of that round. False without memory. */
bool block_map_make_stale(struct block_map *map, struct traced_block *block, uint32_t word,
			  uint32_t round);

/* The first block from that address on, or NULL. */
struct traced_block *block_map_next(const struct block_map *map, uint64_t address);

/* The body may remove the block. */
#define FOR_EACH_BLOCK(block, map)                                                                 \
	for (struct traced_block * (block) = NULL, *later = block_map_next(map, 0);                \
	     ((block) = later) &&                                                                  \
	     (later = block_map_next(map, later->start + GRAPH_BLOCK_BYTES), true);)

static inline struct block_zone *block_zone_of(const struct block_map *map, uint64_t address)
{
	return address / ZONE_BYTES < ZONES ? map->zones[address / ZONE_BYTES] : NULL;
}

static inline size_t block_index(uint64_t address)
{
	return address / GRAPH_BLOCK_BYTES % ZONE_BLOCKS;
}

static inline uint32_t block_word(uint64_t address)
{
	return address % GRAPH_BLOCK_BYTES / WORD;
}

static inline unsigned block_flags(const struct block_map *map, uint64_t address)
{
	const struct block_zone *zone = block_zone_of(map, address);

	return zone ? atomic_load_explicit(&zone->flags[block_index(address)], memory_order_relaxed)
		    : 0;
}

static inline struct traced_block *block_map_find(const struct block_map *map, uint64_t address)
{
	const struct block_zone *zone = block_zone_of(map, address);

	return zone ? zone->blocks[block_index(address)] : NULL;
}

/* Whether an address that was read in that round may stand for another object by now. */
static inline bool block_map_is_stale(const struct block_map *map, uint64_t address, uint32_t round)
{
	const struct block_zone *zone = block_zone_of(map, address);

	return zone && zone->forgotten[block_index(address)] > round;
}

/*
 * A bit for each megabyte of old. G1's humongous objects, which any pause may free, start a block:
 * such targets have a word of their own, which scattered references do not fill.
 */
static inline unsigned block_filter_bit(uint64_t target)
{
	return block_word(target) ? 64 + target / MB % (64 * FILTER_WORDS - 64) : target / MB % 64;
}

static inline void block_filter_add(uint64_t *filter, uint64_t target)
{
	unsigned bit = block_filter_bit(target);

	filter[bit / 64] |= 1ULL << bit % 64;
}

/* Of a copy of an object's first `bytes`, without its mark word. */
static inline uint32_t witness_hash(const char *copy, size_t bytes)
{
	uint64_t hash = 0;

	for (size_t at = WORD; at < bytes; at += WORD) {
		uint64_t word;

		__builtin_memcpy(&word, copy + at, sizeof(word));
		hash = (hash ^ hash >> 29 ^ word) * 0x9e3779b97f4a7c15;
	}
	return hash >> 32;
}
