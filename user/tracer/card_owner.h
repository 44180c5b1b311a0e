/* SPDX-License-Identifier: MIT */
/* The object that a card lies in, where that starts far before the card. */
#pragma once

#include "user/tracer/object_search.h"

#define MOST_OWNER_WINDOW_BYTES (128 * KB)

struct card_owner_buffer {
	char copy[MOST_OWNER_WINDOW_BYTES + PARSER_SLACK_BYTES];
};

/*
 * The object that `address` lies in. One starts at `floor`, which is in the range and not after the
 * address. Sets the search's `has_lost` if its `reads` reach `most_reads`.
 */
bool card_owner_find(struct object_search *search, struct card_owner_buffer *buffer,
		     const struct address_range *range, uint64_t floor, uint64_t address,
		     int64_t most_reads, struct parsed_object *owner);
