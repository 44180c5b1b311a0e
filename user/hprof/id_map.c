// SPDX-License-Identifier: MIT
#include "user/hprof/id_map.h"

bool id_map_add(struct id_map *map, uint64_t id, uint64_t value)
{
	struct id_entry *entry = ARRAY_APPEND(&map->entries);

	if (entry)
		*entry = (struct id_entry){ id, value };
	return entry;
}

static int by_id_then_value(const void *left, const void *right)
{
	const struct id_entry *a = left, *b = right;

	if (a->id != b->id)
		return a->id < b->id ? -1 : 1;
	return (a->value > b->value) - (a->value < b->value);
}

static void sort(struct id_map *map)
{
	struct id_entry *entries = map->entries.items;
	size_t count = map->entries.count, kept = 0;

	qsort(entries, count, sizeof(*entries), by_id_then_value);
	for (size_t i = 0; i < count; i++)
		if (i + 1 == count || entries[i].id != entries[i + 1].id)
			entries[kept++] = entries[i];
	map->sorted = map->entries.count = kept;
}

struct id_entry *id_map_from(struct id_map *map, uint64_t id)
{
	size_t low = 0;

	if (map->sorted != map->entries.count)
		sort(map);
	for (size_t high = map->sorted; low < high;) {
		size_t middle = (low + high) / 2;

		if (map->entries.items[middle].id < id)
			low = middle + 1;
		else
			high = middle;
	}
	return low < map->sorted ? &map->entries.items[low] : NULL;
}

struct id_entry *id_map_find(struct id_map *map, uint64_t id)
{
	struct id_entry *entry = id_map_from(map, id);

	return entry && entry->id == id ? entry : NULL;
}

uint64_t id_map_get(struct id_map *map, uint64_t id, uint64_t otherwise)
{
	const struct id_entry *entry = id_map_find(map, id);

	return entry ? entry->value : otherwise;
}
