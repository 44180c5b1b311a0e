/* SPDX-License-Identifier: MIT */
/* The cards of old gen that may refer into young gen, starting with the card table's. */
#pragma once

#include "user/tracer/heap_access.h"

/* A group is the cards that are read at once; a stratum is the groups that are sampled together. */
#define GROUP_CARDS 8
#define STRATUM_GROUPS 64
#define STRATUM_CARDS (GROUP_CARDS * STRATUM_GROUPS)
#define MOST_CARD_BYTES 1024

struct old_cards {
	uint64_t bottom; /* of the heap, where card 0 starts */
	uint64_t count;
	int shift;
	uint64_t table;	 /* where the JVM has card 0; or 0 if that is not known */
	uint8_t *groups; /* a bit for each card; up to date only within the spans that were read */
	bool is_incomplete; /* a card without its bit may refer into young too */
	uint8_t *buffer;
};

int old_cards_init(struct old_cards *cards, const struct jvm *jvm, struct fault *fault);
void old_cards_free(struct old_cards *cards);

/* Divides old's ranges into spans that share no stratum. False without memory. */
bool old_cards_divide(const struct old_cards *cards, const address_ranges *old,
		      address_ranges *spans);

/* Sets a span's bits to the cards that are not clean. -EFAULT or -EAGAIN as heap_access_read(). */
int old_cards_read(struct old_cards *cards, struct heap_access *access,
		   const struct address_range *span);

/* Whole groups of cards; ignored unless all are in the heap. */
void old_cards_add_all(struct old_cards *cards, uint64_t first, uint64_t count);

static inline uint64_t old_cards_index(const struct old_cards *cards, uint64_t address)
{
	return (address - cards->bottom) >> cards->shift;
}

static inline uint64_t old_cards_address(const struct old_cards *cards, uint64_t card)
{
	return cards->bottom + (card << cards->shift);
}

/* Ignores a card outside the heap. */
static inline void old_cards_add(struct old_cards *cards, uint64_t card)
{
	if (card < cards->count)
		cards->groups[card / GROUP_CARDS] |= 1 << card % GROUP_CARDS;
}

/* For an address in the heap. */
static inline bool old_cards_have(const struct old_cards *cards, uint64_t address)
{
	uint64_t card = old_cards_index(cards, address);

	return cards->is_incomplete || cards->groups[card / GROUP_CARDS] >> card % GROUP_CARDS & 1;
}
