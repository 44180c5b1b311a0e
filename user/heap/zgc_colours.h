/* SPDX-License-Identifier: MIT */
/* What the colour of a ZGC pointer and the entries of a forwarding table mean. Nothing is read. */
#pragma once

#include "model/number.h"

/* Non-generational ZGC has only the first. */
enum zgc_generation {
	ZGC_YOUNG,
	ZGC_OLD,
	ZGC_GENERATIONS,
};

enum zgc_phase {
	ZGC_MARK,
	ZGC_MARK_COMPLETE,
	ZGC_RELOCATE, /* it lasts until the next cycle starts */
};

struct zgc_state {
	uint64_t good_colour;
	uint32_t sequences[ZGC_GENERATIONS]; /* 1 before the first cycle; each mark start adds 1 */
	uint32_t phases[ZGC_GENERATIONS];
};

struct zgc_pointers {
	bool is_generational;
	uint64_t offset_mask;
	uint64_t base; /* of the one view through which the heap is read */
};

/* The number of the cycle whose forwarding tables apply: the last that started to relocate. */
static inline uint32_t zgc_relocations(const struct zgc_state *state, int generation)
{
	return state->sequences[generation] - 1 - (state->phases[generation] != ZGC_RELOCATE);
}

/* Whether the good colour is the one that the cycles so far lead to. In a pause it may not be. */
bool zgc_is_consistent(const struct zgc_pointers *pointers, const struct zgc_state *state);

/*
 * A bit for each generation that has relocated since a pointer got this colour, and may have moved
 * its object. With both, the young generation's table counts if it has one for the address.
 */
unsigned int zgc_stale_generations(const struct zgc_pointers *pointers,
				   const struct zgc_state *state, uint64_t colour);

struct zgc_entry {
	uint32_t from_index; /* in units of the page's object alignment */
	uint64_t to_offset;
};

/* False for an empty slot. `is_first_format`: JDK 11's, which has no bit for a slot in use. */
bool zgc_parse_entry(uint64_t word, bool is_first_format, struct zgc_entry *entry);

/* Where the JVM starts to probe for an index, before masking. */
uint32_t zgc_first_slot(uint32_t from_index);

#define ZGC_OLDER_COLOURS 3

/*
 * Generational ZGC keeps no colour in a frame's slots. It updates frames as they are returned to,
 * and keeps watermarks that tell which colour each part of a stack would have.
 */
struct stack_colours {
	uint64_t newest;     /* 0: the good colour */
	uint64_t newest_end; /* the highest sp of a frame with that colour; 0 for all frames */
	int older_count;
	struct stack_colour {
		uint64_t colour;
		uint64_t end;
	} older[ZGC_OLDER_COLOURS]; /* oldest first */
};

uint64_t zgc_frame_colour(const struct stack_colours *colours, uint64_t frame_sp);
