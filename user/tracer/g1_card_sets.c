// SPDX-License-Identifier: MIT
/*
 * G1's remembered sets from JDK 18. A G1CardSet is a hash table with a container for each part of
 * the heap that refers to it. From JDK 24 all young regions share one.
 */
#include <string.h>

#include "user/tracer/g1_remsets.h"

#define SEARCHED_WORDS 12
#define MOST_BUCKETS (1 << 24)
#define MOST_CHAIN 1024
#define MOST_HOWL_BUCKETS 1024
#define TAG_MASK 3
#define FULL_CONTAINER UINT64_MAX
#define INLINE_COUNT_SHIFT 2
#define INLINE_COUNT_MASK 7
#define INLINE_CARDS_SHIFT 5
/* A container has a reference count and a word of sizes before its contents. */
#define CONTAINER_HEADER_BYTES 16
#define ARRAY_LOCK (1U << 31)
#define BUCKET_REDIRECTED 2

enum container_tag {
	INLINE_CARDS,
	ARRAY_OF_CARDS,
	BITMAP,
	HOWL, /* an array of the other kinds, each for an equal share of its cards */
};

struct card_set {
	uint64_t vtable;
	uint64_t memory_manager;
	uint64_t configuration;
	uint64_t hash_table;
};

struct configuration {
	uint32_t bits_per_card;
	uint32_t array_cards;
	uint32_t howl_buckets;
	uint32_t container_cards;
	uint32_t howl_threshold;
	uint32_t bucket_cards;
	uint32_t bucket_threshold;
	uint32_t log_bucket_cards;
};

struct bucket_array {
	uint64_t buckets;
	uint64_t log_count;
	uint64_t count;
	uint64_t mask;
};

struct node {
	uint64_t next;
	uint32_t index; /* of the part of the heap */
	uint32_t cards;
	uint64_t container;
};

struct array_of_cards {
	uint64_t references;
	uint32_t capacity;
	uint32_t count;
	uint16_t cards[];
};

struct layout {
	struct configuration configuration;
	uint64_t configuration_at;
	int64_t group_offset; /* of the pointer to what holds the card set; UNKNOWN: the set does */
	int64_t set_offset;
	int64_t array_offset; /* in the hash table */
	uint64_t last_group;
};

static const struct configuration *configuration_of(const struct remset_walk *walk)
{
	return &((const struct layout *)walk->layout)->configuration;
}

static bool parse_array(struct remset_walk *walk, const struct remset_part *part, const void *copy)
{
	const struct array_of_cards *array = copy;
	uint32_t count = array->count & ~ARRAY_LOCK;

	if (array->capacity != configuration_of(walk)->array_cards || count > array->capacity)
		return false;
	for (uint32_t i = 0; i < count; i++)
		old_cards_add(walk->cards, part->card + array->cards[i]);
	return true;
}

static bool add_inline(struct remset_walk *walk, uint64_t container, uint64_t card)
{
	uint32_t bits = configuration_of(walk)->bits_per_card;
	uint64_t count = container >> INLINE_COUNT_SHIFT & INLINE_COUNT_MASK;

	if (INLINE_CARDS_SHIFT + count * bits > 64)
		return false;
	for (container >>= INLINE_CARDS_SHIFT; count; count--, container >>= bits)
		old_cards_add(walk->cards, card + (container & ((1ULL << bits) - 1)));
	return true;
}

/* For `count` cards from `card + skipped`. Listed cards count from `card` even so. */
static bool add_container(struct remset_walk *walk, uint64_t container, uint64_t card,
			  uint64_t skipped, uint64_t count)
{
	uint64_t address = container & ~TAG_MASK;
	uint64_t array_bytes = CONTAINER_HEADER_BYTES + 2ULL * configuration_of(walk)->array_cards;

	if (container == FULL_CONTAINER) {
		old_cards_add_all(walk->cards, card + skipped, count);
		return true;
	}
	switch (container & TAG_MASK) {
	case INLINE_CARDS:
		return add_inline(walk, container, card);
	case ARRAY_OF_CARDS:
		return remset_walk_add(
			walk, (struct remset_part){ parse_array, address, array_bytes, card });
	case BITMAP:
		return remset_walk_add_bitmap(walk, address + CONTAINER_HEADER_BYTES,
					      card + skipped, count);
	default:
		return false;
	}
}

static bool parse_howl(struct remset_walk *walk, const struct remset_part *part, const void *copy)
{
	uint64_t cards = configuration_of(walk)->bucket_cards;
	const uint64_t *containers = copy;

	for (uint64_t i = 0; i < part->bytes / WORD; i++)
		if (!add_container(walk, containers[i], part->card, i * cards, cards))
			return false;
	return true;
}

static remset_parser parse_node;

static bool add_node(struct remset_walk *walk, uint64_t link, uint64_t before)
{
	uint64_t address = link & ~TAG_MASK;

	return !(link & BUCKET_REDIRECTED) && before < MOST_CHAIN &&
	       (!address || remset_walk_add(walk, (struct remset_part){ parse_node, address,
									sizeof(struct node),
									.detail = before }));
}

static bool parse_node(struct remset_walk *walk, const struct remset_part *part, const void *copy)
{
	const struct configuration *configuration = configuration_of(walk);
	const struct node *node = copy;
	uint64_t card = (uint64_t)node->index * configuration->container_cards;

	if (card >= walk->cards->count || !add_node(walk, node->next, part->detail + 1))
		return false;
	if (node->container == FULL_CONTAINER || (node->container & TAG_MASK) != HOWL)
		return add_container(walk, node->container, card, 0,
				     configuration->container_cards);
	return remset_walk_add(
		walk,
		(struct remset_part){ parse_howl, node->container - HOWL + CONTAINER_HEADER_BYTES,
				      (uint64_t)configuration->howl_buckets * WORD, card });
}

static bool parse_buckets(struct remset_walk *walk, const struct remset_part *part,
			  const void *copy)
{
	for (uint64_t i = 0; i < part->bytes / WORD; i++)
		if (!add_node(walk, ((const uint64_t *)copy)[i], 0))
			return false;
	return true;
}

static bool is_bucket_array(const struct bucket_array *array)
{
	return array->log_count < 64 && array->count == 1ULL << array->log_count &&
	       array->count <= MOST_BUCKETS && array->mask == array->count - 1 && array->buckets;
}

static bool parse_bucket_array(struct remset_walk *walk, const struct remset_part *part,
			       const void *copy)
{
	const struct bucket_array *array = copy;

	(void)part;
	return is_bucket_array(array) &&
	       remset_walk_add_array(
		       walk,
		       (struct remset_part){ parse_buckets, array->buckets, array->count * WORD },
		       WORD, 0);
}

static bool parse_hash_table(struct remset_walk *walk, const struct remset_part *part,
			     const void *copy)
{
	(void)part;
	return remset_walk_add(walk,
			       (struct remset_part){ parse_bucket_array, *(const uint64_t *)copy,
						     sizeof(struct bucket_array) });
}

static bool parse_set(struct remset_walk *walk, const struct remset_part *part, const void *copy)
{
	const struct layout *layout = walk->layout;
	const struct card_set *set = copy;

	(void)part;
	return set->configuration == layout->configuration_at &&
	       remset_walk_add(walk, (struct remset_part){ parse_hash_table,
							   set->hash_table + layout->array_offset,
							   WORD });
}

static bool add_set(struct remset_walk *walk, uint64_t holder)
{
	const struct layout *layout = walk->layout;

	return remset_walk_add(walk, (struct remset_part){ parse_set, holder + layout->set_offset,
							   sizeof(struct card_set) });
}

static bool parse_group(struct remset_walk *walk, const struct remset_part *part, const void *copy)
{
	struct layout *layout = walk->layout;
	uint64_t group = *(const uint64_t *)copy;

	(void)part;
	/* A region that is being taken has not joined its group yet. */
	if (!group || group == layout->last_group)
		return true;
	layout->last_group = group;
	return add_set(walk, group);
}

static bool begin(struct remset_walk *walk, const uint64_t *regions, const uint64_t *sets,
		  size_t count)
{
	struct layout *layout = walk->layout;

	(void)regions;
	layout->last_group = 0;
	for (size_t i = 0; i < count; i++) {
		struct remset_part group = { parse_group, sets[i] + layout->group_offset, WORD };

		if (!(known(layout->group_offset) ? remset_walk_add(walk, group)
						  : add_set(walk, sets[i])))
			return false;
	}
	return true;
}

static bool is_configuration(const struct remset_walk *walk, const struct configuration *found)
{
	return found->bits_per_card < 32 && found->container_cards <= 1U << found->bits_per_card &&
	       found->container_cards && walk->region_cards % found->container_cards == 0 &&
	       found->howl_buckets <= MOST_HOWL_BUCKETS && found->log_bucket_cards < 32 &&
	       found->bucket_cards == 1U << found->log_bucket_cards &&
	       found->bucket_cards >= GROUP_CARDS &&
	       (uint64_t)found->bucket_cards * found->howl_buckets == found->container_cards;
}

static bool is_card_set(const struct remset_walk *walk, struct layout *layout, const uint64_t *at)
{
	struct memory *memory = walk->jvm->memory;
	uint64_t table[SEARCHED_WORDS];
	struct bucket_array array;
	struct card_set set;

	memcpy(&set, at, sizeof(set));
	layout->configuration_at = set.configuration;
	if (!memory_read(memory, set.configuration, &layout->configuration,
			 sizeof(layout->configuration)) ||
	    !is_configuration(walk, &layout->configuration) ||
	    !memory_read(memory, set.hash_table, table, sizeof(table)))
		return false;
	for (int64_t i = 0; i < SEARCHED_WORDS; i++) {
		layout->array_offset = i * WORD;
		if (memory_read(memory, table[i], &array, sizeof(array)) && is_bucket_array(&array))
			return true;
	}
	return false;
}

static bool find_set(const struct remset_walk *walk, struct layout *layout, const uint64_t *words,
		     int64_t count)
{
	for (int64_t i = 0; (i * WORD) + (int64_t)sizeof(struct card_set) <= count * WORD; i++) {
		layout->set_offset = i * WORD;
		if (is_card_set(walk, layout, words + i))
			return true;
	}
	return false;
}

/* The card set, or the pointer that leads to it, comes just before the pointer to the region. */
static void *recognise(const struct remset_walk *walk, uint64_t region,
		       const uint64_t words[REMSET_WORDS])
{
	struct layout layout = { .group_offset = UNKNOWN };
	uint64_t group[SEARCHED_WORDS];
	int64_t count = 1;

	while (count < REMSET_WORDS && words[count] != region)
		count++;
	if (count == REMSET_WORDS)
		return NULL;
	if (!find_set(walk, &layout, words, count)) {
		layout.group_offset = (count - 1) * WORD;
		if (!memory_read(walk->jvm->memory, words[count - 1], group, sizeof(group)) ||
		    !find_set(walk, &layout, group, SEARCHED_WORDS))
			return NULL;
	}

	struct layout *kept = malloc(sizeof(*kept));

	return kept ? memcpy(kept, &layout, sizeof(layout)) : NULL;
}

const struct remset_format g1_card_sets_format = { recognise, begin };
