// SPDX-License-Identifier: MIT
#include "user/tracer/address_map.h"

#include <stdlib.h>
#include <string.h>

#define FIRST_SLOTS 256

static bool grow(struct address_map *map)
{
	size_t slots = map->slots ? 2 * (map->mask + 1) : FIRST_SLOTS;
	struct address_map larger = { calloc(slots, sizeof(uint64_t *)), slots - 1, map->count };

	if (!larger.slots)
		return false;
	for (size_t i = 0; map->slots && i <= map->mask; i++)
		if (map->slots[i])
			larger.slots[address_map_slot(&larger, *map->slots[i])] = map->slots[i];
	free(map->slots);
	*map = larger;
	return true;
}

bool address_map_put(struct address_map *map, uint64_t *key)
{
	if (!*key)
		return true;
	if ((!map->slots || 2 * map->count > map->mask) && !grow(map))
		return false;

	uint64_t **slot = &map->slots[address_map_slot(map, *key)];

	map->count += !*slot;
	*slot = key;
	return true;
}

void address_map_remove(struct address_map *map, const uint64_t *key)
{
	if (address_map_find(map, *key) != key)
		return;

	size_t at = address_map_slot(map, *key);

	map->slots[at] = NULL;
	map->count--;
	/* Those that follow may have been placed past it. */
	for (uint64_t *moved; (moved = map->slots[at = (at + 1) & map->mask]);) {
		map->slots[at] = NULL;
		map->slots[address_map_slot(map, *moved)] = moved;
	}
}

void address_map_clear(struct address_map *map)
{
	if (map->slots)
		memset(map->slots, 0, (map->mask + 1) * sizeof(*map->slots));
	map->count = 0;
}

void address_map_free(struct address_map *map)
{
	free(map->slots);
	*map = (struct address_map){ 0 };
}
