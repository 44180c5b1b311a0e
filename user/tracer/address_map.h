/* SPDX-License-Identifier: MIT */
/* A hash table of records by an address that each holds. It takes 16 to 32 bytes for each. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Start it zeroed. A slot points to a record's key, and the record must stay in place. */
struct address_map {
	uint64_t **slots;
	size_t mask;
	size_t count;
};

/* The record that has this member, or NULL. */
#define RECORD_OF(key, type, member) ((type *)address_map_record(key, offsetof(type, member)))

static inline void *address_map_record(const uint64_t *key, size_t offset)
{
	return key ? (char *)key - offset : NULL;
}

static inline size_t address_hash(uint64_t address)
{
	uint64_t mixed = address * 0x9e3779b97f4a7c15ULL;

	return (mixed ^ mixed >> 32) * 0x9e3779b97f4a7c15ULL >> 32;
}

/* The slot that has the address, or the empty one where it belongs. */
static inline size_t address_map_slot(const struct address_map *map, uint64_t address)
{
	size_t at = address_hash(address) & map->mask;

	while (map->slots[at] && *map->slots[at] != address)
		at = (at + 1) & map->mask;
	return at;
}

static inline uint64_t *address_map_find(const struct address_map *map, uint64_t address)
{
	return map->slots ? map->slots[address_map_slot(map, address)] : NULL;
}

/* Replaces any record with that address, and ignores address 0. False without memory. */
bool address_map_put(struct address_map *map, uint64_t *key);

/* Does nothing unless this very record is in it. */
void address_map_remove(struct address_map *map, const uint64_t *key);
void address_map_clear(struct address_map *map);
void address_map_free(struct address_map *map);
