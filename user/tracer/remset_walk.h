/* SPDX-License-Identifier: MIT */
/* Reading the many small linked parts of G1's remembered sets in batches. */
#pragma once

#include "user/tracer/old_cards.h"

#define MOST_PART_BYTES (16 * KB)

struct remset_walk;
struct remset_part;

/* `copy` is aligned to a word. False if it is not what it should be. */
typedef bool remset_parser(struct remset_walk *walk, const struct remset_part *part,
			   const void *copy);

struct remset_part {
	remset_parser *parse;
	uint64_t address;
	uint64_t bytes;
	uint64_t card;	 /* from which its cards count */
	uint64_t detail; /* the parser's own */
};

/* Start the rest zeroed. */
struct remset_walk {
	const struct jvm *jvm;
	struct old_cards *cards;
	uint64_t region_cards;
	void *layout; /* of this JVM's remembered sets, for the parsers */
	ARRAY(struct remset_part) parts;
	char *copies;
};

void remset_walk_free(struct remset_walk *walk);

/* False without memory, or if it is too large. */
bool remset_walk_add(struct remset_walk *walk, struct remset_part part);

/* An array, in as many parts as it takes. `card` rises by `item_cards` with each item. */
bool remset_walk_add_array(struct remset_walk *walk, struct remset_part part, uint64_t item_bytes,
			   uint64_t item_cards);

/* Adds the cards of a bitmap of `count` of them. */
bool remset_walk_add_bitmap(struct remset_walk *walk, uint64_t address, uint64_t card,
			    uint64_t count);

/*
 * Parses the parts, and those that they add, until the thread's CPU clock reaches `until_ns`.
 * Returns 1 if that was all and all was valid, else 0; or -EAGAIN if the epoch has ended.
 */
int remset_walk_run(struct remset_walk *walk, struct heap_access *access, int64_t until_ns);
