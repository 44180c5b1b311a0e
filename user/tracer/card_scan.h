/* SPDX-License-Identifier: MIT */
/* The references into young gen of one group of cards, each with the object that has it. */
#pragma once

#include "user/tracer/card_owner.h"
#include "user/tracer/old_cards.h"
#include "user/tracer/old_to_young.h"

/* What is read on either side of the cards, which spares most objects a read of their own. */
#define CARD_MARGIN_BYTES 256
#define CARD_WINDOW_BYTES                                                                          \
	(GROUP_CARDS * MOST_CARD_BYTES + 2 * CARD_MARGIN_BYTES + PARSER_SLACK_BYTES)

/* Start the rest zeroed. */
struct card_scan {
	struct object_search search;
	const struct old_cards *cards;
	/* Of the current reading */
	struct old_references *found;
	struct address_range young_hull;
	int granule_shift;
	ARRAY(bool) is_young;  /* for each granule of the hull */
	address_ranges arrays; /* the long arrays of references that were met */
	uint32_t array_header_bytes;
	struct card_owner_buffer buffer;
};

/* False without memory. */
bool card_scan_begin(struct card_scan *scan, struct heap_access *access,
		     const address_ranges *young, struct old_references *found);
void card_scan_free(struct card_scan *scan);

/* What to read for a group, all but `copy`. It is empty if those cards are not in `old`. */
struct heap_window card_scan_window(const struct card_scan *scan, const address_ranges *old,
				    uint64_t group);

/* Adds to `found`, with a weight of 1. No two groups have the same slot. */
void card_scan_group(struct card_scan *scan, const struct heap_window *window, uint64_t group);
