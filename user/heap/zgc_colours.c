// SPDX-License-Identifier: MIT
#include "user/heap/zgc_colours.h"

/* The low bits of a generational pointer. */
#define REMEMBERED 0x30
#define MARKED_SHIFT 8
#define REMAPPED_SHIFT 12

#define TO_OFFSET_BITS 45
#define FIRST_FORMAT_TO_OFFSET_BITS 42

/* Which of the four remap bits stands out: it is set on x86-64, and clear on aarch64. */
static unsigned int remap_index(uint64_t colour)
{
	unsigned int bits = colour >> REMAPPED_SHIFT & 15;

	return __builtin_ctz((bits & (bits - 1) ? ~bits : bits) | 8);
}

/* Without generations, cycles mark with the two bits above the offset in turn. */
static uint64_t marked_colour(const struct zgc_pointers *pointers, uint32_t cycle)
{
	return (pointers->offset_mask + 1) << (cycle & 1);
}

bool zgc_is_consistent(const struct zgc_pointers *pointers, const struct zgc_state *state)
{
	for (int i = 0; i <= pointers->is_generational; i++)
		if (state->phases[i] > ZGC_RELOCATE || !state->sequences[i])
			return false;
	if (!pointers->is_generational)
		return state->good_colour ==
		       (state->phases[0] == ZGC_RELOCATE
				? pointers->base
				: marked_colour(pointers, state->sequences[0] - 1));
	for (int i = 0; i < ZGC_GENERATIONS; i++) {
		uint64_t marked = state->good_colour >> (MARKED_SHIFT + 2 * i) & 3;

		if (marked != 2 - (state->sequences[i] & 1) ||
		    (remap_index(state->good_colour) >> i & 1) != (zgc_relocations(state, i) & 1))
			return false;
	}
	return true;
}

unsigned int zgc_stale_generations(const struct zgc_pointers *pointers,
				   const struct zgc_state *state, uint64_t colour)
{
	if (!pointers->is_generational)
		return !!(colour & marked_colour(pointers, zgc_relocations(state, 0)));

	unsigned int stale = remap_index(colour) ^ remap_index(state->good_colour);
	/* A field that an old marking left with both remembered bits refers to an old object. */
	bool is_old_to_old = (colour & REMEMBERED) == REMEMBERED;

	return is_old_to_old && stale >> ZGC_OLD ? 1 << ZGC_OLD : stale;
}

bool zgc_parse_entry(uint64_t word, bool is_first_format, struct zgc_entry *entry)
{
	int offset_bits = is_first_format ? FIRST_FORMAT_TO_OFFSET_BITS : TO_OFFSET_BITS;
	uint64_t fields = is_first_format ? word : word >> 1;

	entry->to_offset = fields & ((1ULL << offset_bits) - 1);
	entry->from_index = (uint32_t)(fields >> offset_bits);
	return is_first_format ? word != UINT64_MAX : word & 1;
}

/* Thomas Wang's 32-bit integer hash. */
uint32_t zgc_first_slot(uint32_t from_index)
{
	uint32_t hash = from_index * 32767 - 1;

	hash = (hash ^ hash >> 12) * 5;
	hash = (hash ^ hash >> 4) * 2057;
	return hash ^ hash >> 16;
}

uint64_t zgc_frame_colour(const struct stack_colours *colours, uint64_t frame_sp)
{
	if (!colours->newest_end || frame_sp <= colours->newest_end)
		return colours->newest;
	for (int i = colours->older_count; i--;)
		if (!colours->older[i].end || frame_sp <= colours->older[i].end)
			return colours->older[i].colour;
	return colours->newest;
}
