// SPDX-License-Identifier: MIT
#include "user/heap/zgc_forwardings.h"

#include <stdlib.h>

/* A page of any size has at most 2^18 places for an object. */
#define INDEX_BITS 18
#define INDEX_MASK ((1U << INDEX_BITS) - 1)
#define BUCKET_ENTRIES 4

/* The JVM's table is at least half empty. This one has its entries packed, by bucket. */
struct zgc_table {
	struct zgc_table *next;
	uint64_t start;
	int shift;
	uint32_t buckets;
	uint32_t *firsts;   /* of each bucket's entries, and then their count */
	uint64_t entries[]; /* the new offset, above the old index */
};

static uint32_t bucket_of(const struct zgc_table *table, uint32_t index)
{
	return (uint32_t)((uint64_t)(uint32_t)(index * 0x9e3779b1U) * table->buckets >> 32);
}

static struct zgc_table *pack(const struct zgc_forwarding *forwarding, const uint64_t *entries,
			      uint32_t count)
{
	uint32_t buckets = count / BUCKET_ENTRIES + 1;
	struct zgc_table *table = calloc(1, sizeof(*table) + count * sizeof(*entries) +
						    (buckets + 1) * sizeof(uint32_t));

	if (!table)
		return NULL;
	table->start = forwarding->start;
	table->shift = forwarding->shift;
	table->buckets = buckets;
	table->firsts = (uint32_t *)(table->entries + count);
	/* A counting sort, which fills each bucket from its end. */
	for (uint32_t i = 0; i < count; i++)
		table->firsts[bucket_of(table, entries[i] & INDEX_MASK)]++;
	for (uint32_t i = 1; i <= buckets; i++)
		table->firsts[i] += table->firsts[i - 1];
	for (uint32_t i = 0; i < count; i++)
		table->entries[--table->firsts[bucket_of(table, entries[i] & INDEX_MASK)]] =
			entries[i];
	return table;
}

/* Leaves the entries that are in use at the start of `words`, and returns how many. */
static int read_entries(const struct zgc_heap *heap, const struct zgc_forwarding *forwarding,
			uint64_t *words)
{
	uint64_t places = (forwarding->end - forwarding->start) >> forwarding->shift;
	struct zgc_entry entry;
	int count = 0;

	if (!memory_read(heap->jvm->memory, forwarding->entries, words, forwarding->slots * WORD))
		return -EFAULT;
	for (uint64_t i = 0; i < forwarding->slots; i++) {
		if (!zgc_parse_entry(words[i], heap->forwards_in_pages, &entry))
			continue;
		if (entry.from_index >= places || entry.to_offset > heap->pointers.offset_mask)
			return -EINVAL;
		words[count++] = entry.to_offset << INDEX_BITS | entry.from_index;
	}
	return count;
}

int zgc_forwardings_add(struct zgc_forwardings *copy, const struct zgc_heap *heap, int generation,
			const struct zgc_forwarding *forwarding)
{
	struct zgc_tables *tables = &copy->generations[generation];

	if ((forwarding->end - forwarding->start) >> forwarding->shift > INDEX_MASK + 1 ||
	    zgc_forwardings_cover(copy, generation, forwarding->start))
		return -EINVAL;
	/* Only the few pages of it that are written to take memory. */
	if (!tables->by_granule)
		tables->by_granule = calloc((heap->pointers.offset_mask >> ZGC_GRANULE_SHIFT) + 1,
					    sizeof(struct zgc_table *));

	uint64_t *words = tables->by_granule ? malloc(forwarding->slots * WORD) : NULL;
	int count = words ? read_entries(heap, forwarding, words) : -ENOMEM;
	struct zgc_table *table = count < 0 ? NULL : pack(forwarding, words, count);

	free(words);
	if (!table)
		return count < 0 ? count : -ENOMEM;
	table->next = tables->list;
	tables->list = table;
	for (uint64_t at = forwarding->start; at < forwarding->end; at += 1 << ZGC_GRANULE_SHIFT)
		tables->by_granule[at >> ZGC_GRANULE_SHIFT] = table;
	return 0;
}

void zgc_forwardings_clear(struct zgc_forwardings *copy, int generation)
{
	struct zgc_tables *tables = &copy->generations[generation];

	for (struct zgc_table *next; tables->list; tables->list = next) {
		next = tables->list->next;
		free(tables->list);
	}
	free(tables->by_granule);
	tables->by_granule = NULL;
}

static const struct zgc_table *table_of(const struct zgc_forwardings *copy, int generation,
					uint64_t offset)
{
	struct zgc_table **by_granule = copy->generations[generation].by_granule;

	return by_granule ? by_granule[offset >> ZGC_GRANULE_SHIFT] : NULL;
}

bool zgc_forwardings_cover(const struct zgc_forwardings *copy, int generation, uint64_t offset)
{
	return table_of(copy, generation, offset);
}

static uint64_t look_up(const struct zgc_table *table, uint64_t offset)
{
	uint32_t index = (uint32_t)((offset - table->start) >> table->shift);
	const uint32_t *bucket = &table->firsts[bucket_of(table, index)];

	/* A word from a stack may point into an object, or be no pointer at all. */
	if (offset & ((1U << table->shift) - 1))
		return offset;
	for (uint32_t i = bucket[0]; i < bucket[1]; i++)
		if ((table->entries[i] & INDEX_MASK) == index)
			return table->entries[i] >> INDEX_BITS;
	return offset;
}

uint64_t zgc_forwardings_forward(const struct zgc_forwardings *copy,
				 const struct zgc_pointers *pointers, uint64_t offset,
				 uint64_t colour)
{
	unsigned int stale = zgc_stale_generations(pointers, &copy->state, colour);

	for (int i = 0; i < ZGC_GENERATIONS; i++) {
		const struct zgc_table *table = stale >> i & 1 ? table_of(copy, i, offset) : NULL;

		if (table)
			return look_up(table, offset);
	}
	return offset;
}
