// SPDX-License-Identifier: MIT
/*
 * G1's remembered sets up to JDK 17. An OtherRegionsTable has, for each region that refers to its
 * own, a few cards (sparse), a bitmap of cards (fine) or only a bit (coarse).
 */
#include <string.h>

#include "user/heap/g1_regions.h"
#include "user/tracer/g1_remsets.h"

#define MOST_SPARSE_ENTRIES (1 << 21)
#define MOST_SPARSE_CARDS 4096

/* Places in words. A bitmap is its address, and then its number of bits. */
static const struct table_shape {
	/* An OtherRegionsTable starts with the heap. `sparse` is followed by the region. */
	int coarse;
	int has_coarse;
	int first_fine;
	int sparse;
	/* A PerRegionTable starts with the region that refers. */
	int fine_bitmap;
	int next_fine;
	/* An RSHashTable has its mask after its capacity, and how many entries it has used. */
	int capacity;
	int entries;
	int entries_used;
	/* An entry has the region's index, a link, perhaps a count, and then cards. */
	bool counts_cards; /* which then have 16 bits; else 32, and -1 for none */
} shapes[] = {
	{ 7, 9, 12, 16, 5, 8, 0, 4, 6, false }, /* JDK 8 */
	{ 3, 6, 9, 13, 1, 5, 1, 5, 7, true },	/* JDK 11 */
	{ 3, 6, 9, 12, 1, 5, 1, 4, 6, true },	/* JDK 17 */
};

struct layout {
	const struct table_shape *shape;
	int64_t table_offset;  /* in the remembered set */
	int64_t bottom_offset; /* in a region */
	uint64_t regions;
	uint64_t entry_cards;
	uint64_t entry_bytes;
};

static bool parse_entries(struct remset_walk *walk, const struct remset_part *part,
			  const void *copy)
{
	const struct layout *layout = walk->layout;
	bool counts_cards = layout->shape->counts_cards;

	for (uint64_t at = 0; at < part->bytes; at += layout->entry_bytes) {
		const uint32_t *entry = (const uint32_t *)copy + at / 4;
		uint64_t count = counts_cards ? entry[2] : layout->entry_cards;

		if (entry[0] == UINT32_MAX)
			continue;
		if (entry[0] >= layout->regions || count > layout->entry_cards)
			return false;
		for (uint64_t i = 0; i < count; i++) {
			uint32_t card = counts_cards ? entry[3 + i / 2] >> i % 2 * 16 & UINT16_MAX
						     : entry[2 + i];

			if (card < walk->region_cards)
				old_cards_add(walk->cards, entry[0] * walk->region_cards + card);
		}
	}
	return true;
}

static bool is_sparse(const struct table_shape *shape, const uint64_t *words)
{
	uint64_t capacity = words[shape->capacity];

	/* On JDK 17 the empty sets share a table of no capacity. */
	return capacity <= MOST_SPARSE_ENTRIES &&
	       words[shape->capacity + 1] == (capacity ?: 1) - 1 &&
	       (uint32_t)words[shape->entries_used] <= capacity;
}

static bool parse_sparse(struct remset_walk *walk, const struct remset_part *part, const void *copy)
{
	const struct layout *layout = walk->layout;
	const uint64_t *words = copy;
	uint32_t used = words[layout->shape->entries_used];

	(void)part;
	return is_sparse(layout->shape, words) &&
	       remset_walk_add_array(walk,
				     (struct remset_part){ parse_entries,
							   words[layout->shape->entries],
							   used * layout->entry_bytes },
				     layout->entry_bytes, 0);
}

/* The bottom of the region whose bitmap of cards is at `detail`. */
static bool parse_bottom(struct remset_walk *walk, const struct remset_part *part, const void *copy)
{
	uint64_t card = old_cards_index(walk->cards, *(const uint64_t *)copy);

	return card % walk->region_cards == 0 &&
	       remset_walk_add_bitmap(walk, part->detail, card, walk->region_cards);
}

static remset_parser parse_fine;

/* `before` counts those before it in the list, which has each region once at most. */
static bool add_fine(struct remset_walk *walk, uint64_t address, uint64_t before)
{
	const struct layout *layout = walk->layout;

	return !address || (before < layout->regions &&
			    remset_walk_add(walk, (struct remset_part){
							  parse_fine, address,
							  (layout->shape->next_fine + 1ULL) * WORD,
							  .detail = before }));
}

static bool parse_fine(struct remset_walk *walk, const struct remset_part *part, const void *copy)
{
	const struct layout *layout = walk->layout;
	const uint64_t *words = copy;
	const uint64_t *bitmap = words + layout->shape->fine_bitmap;

	return bitmap[1] == walk->region_cards &&
	       remset_walk_add(walk,
			       (struct remset_part){ parse_bottom, words[0] + layout->bottom_offset,
						     WORD, .detail = bitmap[0] }) &&
	       add_fine(walk, words[layout->shape->next_fine], part->detail + 1);
}

static bool parse_coarse(struct remset_walk *walk, const struct remset_part *part, const void *copy)
{
	const uint64_t *words = copy;

	for (uint64_t i = 0; i < part->bytes / WORD; i++)
		for (uint64_t bits = words[i]; bits; bits &= bits - 1)
			old_cards_add_all(walk->cards,
					  part->card + (i * 64 + __builtin_ctzll(bits)) *
							       walk->region_cards,
					  walk->region_cards);
	return true;
}

static uint64_t sparse_bytes(const struct table_shape *shape)
{
	return (shape->entries_used + 1ULL) * WORD;
}

/* Of the region at `detail`. */
static bool parse_table(struct remset_walk *walk, const struct remset_part *part, const void *copy)
{
	const struct layout *layout = walk->layout;
	const struct table_shape *shape = layout->shape;
	const uint64_t *words = copy;
	struct remset_part coarse = { parse_coarse, words[shape->coarse],
				      divide_up((int64_t)layout->regions, 64) * WORD };

	/* `has_coarse` is a count or a bool. A bool's padding is not set, but then no bitmap is. */
	return words[shape->sparse + 1] == part->detail &&
	       (!words[shape->has_coarse] || !words[shape->coarse + 1] ||
		remset_walk_add_array(walk, coarse, WORD, 64 * walk->region_cards)) &&
	       add_fine(walk, words[shape->first_fine], 0) &&
	       remset_walk_add(walk, (struct remset_part){ parse_sparse, words[shape->sparse],
							   sparse_bytes(shape) });
}

static bool begin(struct remset_walk *walk, const uint64_t *regions, const uint64_t *sets,
		  size_t count)
{
	const struct layout *layout = walk->layout;

	for (size_t i = 0; i < count; i++)
		if (!remset_walk_add(
			    walk, (struct remset_part){ parse_table, sets[i] + layout->table_offset,
							(layout->shape->sparse + 2ULL) * WORD,
							.detail = regions[i] }))
			return false;
	return true;
}

static bool has_shape(const struct jvm *jvm, const struct layout *layout, uint64_t region,
		      const uint64_t *table)
{
	const struct table_shape *shape = layout->shape;
	uint64_t sparse[REMSET_WORDS];

	return table[shape->sparse + 1] == region &&
	       (!table[shape->coarse + 1] || table[shape->coarse + 1] == layout->regions) &&
	       memory_read(jvm->memory, table[shape->sparse], sparse, sparse_bytes(shape)) &&
	       is_sparse(shape, sparse);
}

static void *recognise(const struct remset_walk *walk, uint64_t region,
		       const uint64_t words[REMSET_WORDS])
{
	const struct jvm *jvm = walk->jvm;
	int64_t cards = flags_number(&jvm->flags, "G1RSetSparseRegionEntries");
	uint64_t heap = vmstructs_heap(&jvm->vmstructs);
	struct layout layout = {
		.bottom_offset =
			vmstructs_find(&jvm->vmstructs, "HeapRegion::_bottom|Space::_bottom"),
		.regions = g1_regions_count(jvm),
	};
	int first = 0;

	while (first < REMSET_WORDS && words[first] != heap)
		first++;
	if (cards <= 0 || cards > MOST_SPARSE_CARDS || !known(layout.bottom_offset))
		return NULL;
	for (size_t i = 0; i < COUNT(shapes); i++) {
		layout.shape = &shapes[i];
		if (first + shapes[i].sparse + 2 > REMSET_WORDS ||
		    !has_shape(jvm, &layout, region, words + first))
			continue;
		layout.table_offset = (int64_t)first * WORD;
		layout.entry_cards = shapes[i].counts_cards ? round_up(cards, 2)
							    : max64(round_down(cards, 4), 4);
		layout.entry_bytes = shapes[i].counts_cards ? 12 + 2 * layout.entry_cards
							    : 8 + 4 * layout.entry_cards;

		struct layout *kept = malloc(sizeof(*kept));

		return kept ? memcpy(kept, &layout, sizeof(layout)) : NULL;
	}
	return NULL;
}

const struct remset_format g1_region_tables_format = { recognise, begin };
