/* SPDX-License-Identifier: MIT */
/* A map from a dump's ids to numbers. It is a sorted array, so no choice of ids can slow it. */
#pragma once

#include "model/array.h"

struct id_entry {
	uint64_t id;
	uint64_t value;
};

/* Start it zeroed, and free() its entries. A search after an addition sorts it again. */
struct id_map {
	ARRAY(struct id_entry) entries;
	size_t sorted;
};

/* False without memory. Of several values for one id, the largest stays. */
bool id_map_add(struct id_map *map, uint64_t id, uint64_t value);

/* The entry of that id, or NULL. */
struct id_entry *id_map_find(struct id_map *map, uint64_t id);
/* The first entry from that id on, or NULL. */
struct id_entry *id_map_from(struct id_map *map, uint64_t id);

uint64_t id_map_get(struct id_map *map, uint64_t id, uint64_t otherwise);
