// SPDX-License-Identifier: MIT
/* The moves of Serial, CMS, Parallel and Epsilon. */
#include "user/heap/layout.h"
#include "user/tracer/pause_moves.h"

struct space {
	struct extent extent;
	bool is_settled;
};

static int by_bottom(const void *left, const void *right)
{
	uint64_t a = ((const struct space *)left)->extent.bottom;
	uint64_t b = ((const struct space *)right)->extent.bottom;

	return (a > b) - (a < b);
}

/* Only the performance counters know. */
static int64_t free_list_bytes(const struct jvm *jvm, const struct extent *old)
{
	uint64_t used = perfdata_address(&jvm->perfdata, "sun.gc.generation.1.space.0.used");

	return known_or(known_excess(plausible(old->end - old->bottom),
				     memory_number(jvm->memory, used, WORD)),
			0);
}

static int read_ranges(struct heap_moves *moves, struct heap_ranges *ranges)
{
	const struct jvm *jvm = ((struct pause_moves *)moves)->jvm;
	struct heap_spaces at = heap_layout_spaces(jvm);
	struct extent heap = heap_layout_range(jvm);
	struct extent young = heap_layout_young_range(jvm);
	/* The to-space has objects after a failed promotion. */
	struct space spaces[] = {
		{ heap_layout_extent(jvm, at.eden ?: at.whole), false },
		{ heap_layout_extent(jvm, at.from), true },
		{ heap_layout_extent(jvm, at.to), true },
		{ heap_layout_extent(jvm, at.old), true },
	};
	struct extent *old = &spaces[COUNT(spaces) - 1].extent;

	if (at.free_lists) {
		*old = heap_layout_extent(jvm, at.free_lists);
		old->top = old->end;
		ranges->used_bytes = -free_list_bytes(jvm, old);
	}
	if (!spaces[0].extent.bottom || young.end > heap.end)
		return -EPROTO;
	qsort(spaces, COUNT(spaces), sizeof(*spaces), by_bottom);
	for (size_t i = 0; i < COUNT(spaces); i++) {
		struct extent space = spaces[i].extent;

		if (!space.bottom)
			continue;
		if (space.bottom < heap.bottom || space.top < space.bottom || space.top > heap.end)
			return -EPROTO;
		if (!heap_ranges_add(&ranges->used, space.bottom, space.top) ||
		    (spaces[i].is_settled &&
		     !heap_ranges_add(&ranges->settled, space.bottom, space.top)))
			return -ENOMEM;
		ranges->used_bytes += plausible(space.top - space.bottom);
	}
	ranges->compacts_young = true;
	return heap_ranges_add(&ranges->young, young.bottom, young.end) ? 0 : -ENOMEM;
}

static void close_moves(struct heap_moves *moves)
{
	free(moves);
}

int contiguous_moves_open(struct heap_moves **moves, struct references *references,
			  struct fault *fault)
{
	struct pause_moves *pauses = malloc(sizeof(*pauses));

	if (!pauses)
		return fail(fault, ENOMEM, "out of memory");
	pauses->moves = (struct heap_moves){ .read_ranges = read_ranges, .close = close_moves };
	pause_moves_init(pauses, references->objects.jvm);
	*moves = &pauses->moves;
	return 0;
}
