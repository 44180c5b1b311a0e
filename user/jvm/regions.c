// SPDX-License-Identifier: MIT
#include "user/jvm/regions.h"

#include <stdlib.h>

/* A heap of a terabyte, in regions of a megabyte. */
#define MAX_REGIONS (1 << 20)
/* JDK 8 does not export a region's type. It follows the remembered set, the index and a context. */
#define FIRST_TYPE_OFFSET 16
#define FIRST_OLD_MASK 8

static bool prepare(struct regions *regions, int64_t count)
{
	if (!regions->count && count > 0 && count <= MAX_REGIONS) {
		/* Behind the tops is room for one refresh's three columns. */
		regions->tops = calloc(4 * count, sizeof(*regions->tops));
		regions->filled = calloc(count, sizeof(*regions->filled));
		regions->count = count;
	}
	return regions->tops && regions->filled && (int64_t)regions->count == count;
}

bool regions_refresh(struct regions *regions, const struct jvm *jvm)
{
	const struct structs *structs = &jvm->structs;
	const struct process *process = &jvm->process;
	uint64_t heap = structs_follow_static(structs, "Universe::_collectedHeap");
	uint64_t table =
		structs_member(structs, structs_member(structs, heap, "G1CollectedHeap::_hrm"),
			       "G1HeapRegionManager::_regions|HeapRegionManager::_regions");
	uint64_t bottom =
		structs_follow(structs, structs_member(structs, heap, "CollectedHeap::_reserved"),
			       "MemRegion::_start");
	int64_t type =
		known_or(structs_find(structs, "G1HeapRegion::_type|HeapRegion::_type"),
			 structs_find(structs, "G1OffsetTableContigSpace") + FIRST_TYPE_OFFSET);
	int64_t old_mask =
		known_or(structs_find(structs, "G1HeapRegionType::OldMask|HeapRegionType::OldMask"),
			 FIRST_OLD_MASK);

	regions->filled_count = 0;
	if (!prepare(regions,
		     plausible(structs_follow(structs, table, "G1HeapRegionTable::_length"))))
		return false;

	size_t count = regions->count;
	uint64_t *objects = regions->tops + count;
	uint64_t *types = objects + count;
	uint64_t *tops = types + count;

	if (!process_read(process, structs_follow(structs, table, "G1HeapRegionTable::_base"),
			  objects, count * WORD))
		return false;
	process_gather(process, objects, type, 4, types, count);
	for (size_t i = 0; i < count; i++)
		objects[i] = types[i] & old_mask ? objects[i] : 0;
	process_gather(process, objects,
		       structs_find(structs,
				    "G1HeapRegion::_top|HeapRegion::_top|G1ContiguousSpace::_top|"
				    "G1OffsetTableContigSpace::_top"),
		       WORD, tops, count);
	for (size_t i = 0; i < count; i++, bottom += jvm->facts.region) {
		uint64_t start = regions->tops[i] ? regions->tops[i] : bottom;

		if (tops[i] > start && tops[i] <= bottom + jvm->facts.region)
			regions->filled[regions->filled_count++] = (struct range){ start, tops[i] };
		regions->tops[i] = tops[i];
	}
	return true;
}

void regions_free(struct regions *regions)
{
	free(regions->tops);
	free(regions->filled);
}
