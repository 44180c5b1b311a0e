// SPDX-License-Identifier: MIT
#include "user/tracer/heap_moves.h"

int heap_moves_open(struct heap_moves **moves, struct references *references, struct fault *fault)
{
	static heap_moves_opener *const openers[COLLECTORS] = {
		[COLLECTOR_SERIAL] = contiguous_moves_open,
		[COLLECTOR_CMS] = contiguous_moves_open,
		[COLLECTOR_PARALLEL] = contiguous_moves_open,
		[COLLECTOR_EPSILON] = contiguous_moves_open,
		[COLLECTOR_G1] = g1_moves_open,
		[COLLECTOR_ZGC] = zgc_moves_open,
		[COLLECTOR_SHENANDOAH] = shenandoah_moves_open,
	};
	const struct jvm *jvm = references->objects.jvm;

	if (!openers[jvm->identity.collector])
		return fail(fault, ENOTSUP, "JVM %s has a collector that jgctop does not know",
			    jvm->name);
	return openers[jvm->identity.collector](moves, references, fault);
}

int heap_moves_read(struct heap_moves *moves, struct heap_ranges *ranges)
{
	ranges->used.count = 0;
	ranges->settled.count = 0;
	ranges->young.count = 0;
	ranges->vacated.count = 0;
	ranges->used_bytes = 0;
	return moves->read_ranges(moves, ranges);
}

bool heap_moves_hold(const struct heap_moves *moves, struct memory *memory,
		     const struct heap_epoch *epoch)
{
	struct heap_epoch now = moves->epoch(moves, memory);

	/* An epoch that is moving is read only in a core file, where it stays so. */
	return now.is_moving == epoch->is_moving && now.moves == epoch->moves &&
	       now.old_moves == epoch->old_moves;
}

bool heap_ranges_add(address_ranges *ranges, uint64_t start, uint64_t end)
{
	if (start >= end)
		return true;

	struct address_range *range = ARRAY_APPEND(ranges);

	if (range)
		*range = (struct address_range){ start, end };
	return range;
}

const struct address_range *heap_ranges_next(const address_ranges *ranges, uint64_t address)
{
	size_t low = 0;

	for (size_t high = ranges->count; low < high;) {
		size_t middle = (low + high) / 2;

		if (ranges->items[middle].end <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low < ranges->count ? &ranges->items[low] : NULL;
}

bool heap_ranges_have(const address_ranges *ranges, uint64_t address)
{
	const struct address_range *range = heap_ranges_next(ranges, address);

	return range && range->start <= address;
}

void heap_ranges_free(struct heap_ranges *ranges)
{
	free(ranges->used.items);
	free(ranges->settled.items);
	free(ranges->young.items);
	free(ranges->vacated.items);
}
