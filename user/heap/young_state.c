// SPDX-License-Identifier: MIT
#include "user/heap/young_state.h"

#include <stdlib.h>

#include "user/heap/g1_regions.h"
#include "user/heap/g1_young.h"

struct young_state_reader {
	const struct jvm *jvm;
	bool (*read_spaces)(const struct young_state_reader *reader, struct young_state *state);
	uint64_t is_collecting_at;
	uint64_t free_lists_used_at; /* only the performance counters have CMS's old */
	int64_t old_limit;
	struct heap_layout layout;
	struct g1_young g1;
};

static bool read_g1(const struct young_state_reader *reader, struct young_state *state)
{
	return g1_young_read(&reader->g1, state);
}

static int64_t read_padded_average(const struct young_state_reader *reader)
{
	struct jgc_average average;

	if (!reader->layout.average_at ||
	    !memory_read(reader->jvm->memory, reader->layout.average_at, &average, sizeof(average)))
		return UNKNOWN;
	return average.padded >= 0 && average.padded < (float)PLAUSIBLE_MAX
		       ? (int64_t)average.padded
		       : UNKNOWN;
}

static int64_t read_threshold(const struct young_state_reader *reader)
{
	const struct jgc_fetch *at = &reader->layout.values[JGC_THRESHOLD];
	int64_t threshold = memory_number(reader->jvm->memory, at->base, at->size);

	return threshold <= AGES ? threshold : UNKNOWN;
}

static bool read_contiguous(const struct young_state_reader *reader, struct young_state *state)
{
	const struct jvm *jvm = reader->jvm;
	struct heap_spaces spaces = heap_layout_spaces(jvm);
	int64_t unused;

	heap_layout_measure(jvm, spaces.eden, &state->used.eden, &state->eden_limit);
	heap_layout_measure(jvm, spaces.from, &state->used.survivor, &unused);
	heap_layout_measure(jvm, spaces.to, &unused, &state->survivor_limit);
	if (spaces.old)
		heap_layout_measure(jvm, spaces.old, &state->used.old, &unused);
	else
		state->used.old =
			plausible(memory_number(jvm->memory, reader->free_lists_used_at, WORD));
	state->used.free = known_excess(reader->old_limit, state->used.old);
	state->padded_average = read_padded_average(reader);
	return known(state->used.eden);
}

static int64_t size_of(struct extent extent)
{
	return plausible(extent.end - extent.bottom);
}

struct young_state_reader *young_state_open(const struct jvm *jvm)
{
	const struct collector_traits *traits = traits_of(&jvm->identity);
	struct young_state_reader *reader = traits->copies_young && jvm->depth >= DEPTH_VMSTRUCTS
						    ? calloc(1, sizeof(*reader))
						    : NULL;

	if (!reader)
		return NULL;
	reader->jvm = jvm;
	reader->read_spaces = traits->shares_regions ? read_g1 : read_contiguous;
	heap_layout_locate(&reader->layout, jvm);
	reader->is_collecting_at = heap_layout_is_collecting_at(&jvm->vmstructs);
	reader->free_lists_used_at =
		perfdata_address(&jvm->perfdata, "sun.gc.generation.1.space.0.used");
	reader->old_limit = known_excess(size_of(heap_layout_range(jvm)),
					 size_of(heap_layout_young_range(jvm)));
	if (traits->shares_regions ? g1_young_init(&reader->g1, jvm, &reader->layout)
				   : heap_layout_spaces(jvm).eden)
		return reader;
	free(reader);
	return NULL;
}

void young_state_close(struct young_state_reader *reader)
{
	free(reader);
}

/* The count of collections, or UNKNOWN during one. */
static int64_t read_number(const struct young_state_reader *reader)
{
	uint32_t number = 0;
	uint8_t is_collecting = 0;
	struct iovec local[] = { { &number, sizeof(number) }, { &is_collecting, 1 } };
	struct iovec remote[] = { { (void *)reader->layout.values[JGC_COLLECTIONS].base,
				    sizeof(number) },
				  { (void *)reader->is_collecting_at, 1 } };

	memory_read_pieces(reader->jvm->memory, local, remote, COUNT(local));
	return local[0].iov_len && local[1].iov_len && !is_collecting ? (int64_t)number : UNKNOWN;
}

bool young_state_read(struct young_state_reader *reader, struct young_state *state)
{
	int64_t number = read_number(reader);

	*state = (struct young_state){
		.number = number,
		.used = unknown_spaces,
		.eden_limit = UNKNOWN,
		.pinned = UNKNOWN,
		.survivor_limit = UNKNOWN,
		.threshold = read_threshold(reader),
		.padded_average = UNKNOWN,
	};
	if (!known(state->number) || !reader->read_spaces(reader, state))
		return false;
	state->used.heap = known_sum(state->used.old, spaces_young(&state->used));
	return read_number(reader) == state->number;
}

void young_state_read_pinned(const struct young_state_reader *reader, struct young_state *state)
{
	state->pinned = reader->g1.regions ? g1_regions_pinned_young(reader->jvm) : 0;
}
