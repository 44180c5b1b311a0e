/* SPDX-License-Identifier: MIT */
/* A hash table from 64 bits to 32, for lookups that are made once for each object of a heap. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#define NO_VALUE UINT32_MAX

struct key_slot {
	uint64_t key;
	uint32_t value;
	uint32_t is_used;
};

/* Start it zeroed, and free() its slots. */
struct key_table {
	struct key_slot *slots;
	size_t capacity; /* a power of two */
	size_t count;
};

static inline uint64_t key_of_pair(uint32_t first, uint32_t second)
{
	return (uint64_t)first << 32 | second;
}

/* The key's slot, or the unused one that it would get. */
static inline struct key_slot *key_table_slot(const struct key_table *table, uint64_t key)
{
	size_t at = (key ^ key >> 29) * 0x9e3779b97f4a7c15 >> 32;

	for (;; at++) {
		struct key_slot *slot = &table->slots[at & (table->capacity - 1)];

		if (!slot->is_used || slot->key == key)
			return slot;
	}
}

static inline uint32_t key_table_get(const struct key_table *table, uint64_t key)
{
	const struct key_slot *slot = table->count ? key_table_slot(table, key) : NULL;

	return slot && slot->is_used ? slot->value : NO_VALUE;
}

/* Replaces any value of that key. */
int key_table_put(struct key_table *table, uint64_t key, uint32_t value);
