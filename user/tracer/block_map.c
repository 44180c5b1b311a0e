// SPDX-License-Identifier: MIT
#include "user/tracer/block_map.h"

/* Four terabytes, in a heap whose addresses are dense. */
#define MOST_ZONES 4096

int block_map_init(struct block_map *map, struct workspace *workspace)
{
	*map = (struct block_map){
		.pool = { workspace, PTHREAD_MUTEX_INITIALIZER },
		.zones = calloc(ZONES, sizeof(struct block_zone *)),
	};
	return map->zones ? 0 : -ENOMEM;
}

void block_map_free(struct block_map *map)
{
	for (size_t i = 0; i < map->known.count; i++)
		WORKSPACE_RELEASE(map->pool.workspace, map->known.items[i], 1);
	arena_free(&map->pool.arena, map->pool.workspace);
	free(map->known.items);
	free(map->zones);
	*map = (struct block_map){ 0 };
}

static int add_zone(struct block_map *map, uint64_t number)
{
	struct block_zone *zone;
	size_t at = map->known.count;

	if (number >= ZONES || at == MOST_ZONES)
		return -EPROTO;
	if (map->zones[number])
		return 0;
	if (!ARRAY_RESERVE(&map->known, at + 1) ||
	    !WORKSPACE_ALLOCATE(map->pool.workspace, zone, 1))
		return -ENOMEM;
	zone->start = number * ZONE_BYTES;
	for (; at && map->known.items[at - 1]->start > zone->start; at--)
		map->known.items[at] = map->known.items[at - 1];
	map->known.items[at] = map->zones[number] = zone;
	map->known.count++;
	return 0;
}

/* With one more after each range, as a space may grow before the ranges are read again. */
static int add_zones(struct block_map *map, const address_ranges *ranges)
{
	int error = 0;

	for (size_t i = 0; i < ranges->count; i++)
		for (uint64_t number = ranges->items[i].start / ZONE_BYTES;
		     !error && number <= ranges->items[i].end / ZONE_BYTES + 1; number++)
			error = add_zone(map, number);
	return error;
}

static void change_flags(struct block_map *map, struct address_range range, unsigned set,
			 unsigned cleared)
{
	for (uint64_t at = range.start - range.start % GRAPH_BLOCK_BYTES;
	     at < range.end && at < ZONES * ZONE_BYTES; at += GRAPH_BLOCK_BYTES) {
		struct block_zone *zone = block_zone_of(map, at);

		if (zone)
			atomic_store_explicit(&zone->flags[block_index(at)],
					      (block_flags(map, at) & ~cleared) | set,
					      memory_order_relaxed);
		else
			at += ZONE_BYTES - at % ZONE_BYTES - GRAPH_BLOCK_BYTES;
	}
}

void block_map_flag(struct block_map *map, const address_ranges *ranges, enum block_flag flag)
{
	for (size_t i = 0; i < ranges->count; i++)
		change_flags(map, ranges->items[i], flag, 0);
}

int block_map_classify(struct block_map *map, const struct heap_ranges *ranges, bool anew)
{
	int error = add_zones(map, &ranges->used) ?: add_zones(map, &ranges->young);

	for (size_t i = 0; anew && i < map->known.count; i++) {
		uint64_t start = map->known.items[i]->start;

		change_flags(map, (struct address_range){ start, start + ZONE_BYTES }, 0,
			     BLOCK_OLD | BLOCK_VACATED);
	}
	for (size_t i = 0; !error && i < ranges->used.count; i++)
		if (!heap_ranges_have(&ranges->young, ranges->used.items[i].start))
			change_flags(map, ranges->used.items[i], BLOCK_OLD, 0);
	return error;
}

struct traced_block *block_map_add(struct block_map *map, struct block_zone *zone, uint64_t address)
{
	struct traced_block *block = piece_pool_take(&map->pool, sizeof(*block));
	struct traced_block *other = NULL;

	if (!block)
		return NULL;
	block->start = address - address % GRAPH_BLOCK_BYTES;
	pthread_mutex_init(&block->lock, NULL);
	if (atomic_compare_exchange_strong(&zone->blocks[block_index(address)], &other, block))
		return block;
	piece_pool_release(&map->pool, block, sizeof(*block));
	return other;
}

void block_map_remove(struct block_map *map, struct traced_block *block, uint32_t round)
{
	struct offset_set *sets[] = { &block->marked,	 &block->remembered, &block->stale,
				      &block->unchecked, &block->watched,    &block->failed,
				      &block->pending,	 &block->fragile };
	struct block_zone *zone = block_zone_of(map, block->start);
	size_t index = block_index(block->start);

	for (size_t i = 0; i < COUNT(sets); i++)
		offset_set_clear(sets[i], &map->pool);
	zone->blocks[index] = NULL;
	zone->forgotten[index] = round;
	zone->flags[index] &= ~(BLOCK_HAS_FRAGILE | BLOCK_HAS_DEAD_END);
	piece_pool_release(&map->pool, block, sizeof(*block));
}

bool block_map_make_stale(struct block_map *map, struct traced_block *block, uint32_t word,
			  uint32_t round)
{
	if (!block->stale.count)
		block->stale_round = round;
	return offset_set_add(&block->stale, &map->pool, word);
}

struct traced_block *block_map_next(const struct block_map *map, uint64_t address)
{
	const struct block_zone *own = map->known.count ? block_zone_of(map, address) : NULL;

	for (size_t index = block_index(address); own && index < ZONE_BLOCKS; index++)
		if (own->blocks[index])
			return own->blocks[index];
	for (size_t i = 0; i < map->known.count; i++) {
		const struct block_zone *zone = map->known.items[i];

		for (size_t index = 0; zone->start > address && index < ZONE_BLOCKS; index++)
			if (zone->blocks[index])
				return zone->blocks[index];
	}
	return NULL;
}
