// SPDX-License-Identifier: MIT
#include "user/heap/g1_regions.h"

#include <stdlib.h>

#include "user/heap/layout.h"

/* A heap of a terabyte, in regions of a megabyte. */
#define MAX_REGIONS (1 << 20)
/* JDK 8 does not export a region's type. It follows the remembered set, the index and a context. */
#define FIRST_TYPE_OFFSET 16
#define FIRST_OLD_MASK 8
#define EDEN_TAG 2

static bool prepare(struct g1_regions *regions, int64_t count)
{
	if (!regions->count && count > 0 && count <= MAX_REGIONS) {
		/* Four arrays in one: accepted tops, region objects, types and latest tops. */
		regions->tops = calloc(4 * count, sizeof(*regions->tops));
		regions->latest = regions->tops ? regions->tops + 3 * count : NULL;
		regions->filled = calloc(count, sizeof(*regions->filled));
		regions->count = count;
	}
	return regions->tops && regions->filled && (int64_t)regions->count == count;
}

bool g1_regions_read(struct g1_regions *regions, const struct jvm *jvm)
{
	const struct vmstructs *vmstructs = &jvm->vmstructs;
	struct memory *memory = jvm->memory;
	uint64_t heap = vmstructs_heap(vmstructs);
	uint64_t table = vmstructs_member(
		vmstructs, vmstructs_member(vmstructs, heap, "G1CollectedHeap::_hrm"),
		"G1HeapRegionManager::_regions|HeapRegionManager::_regions");
	int64_t type =
		known_or(vmstructs_find(vmstructs, "G1HeapRegion::_type|HeapRegion::_type"),
			 vmstructs_find(vmstructs, "G1OffsetTableContigSpace") + FIRST_TYPE_OFFSET);
	int64_t old_mask = known_or(
		vmstructs_find(vmstructs, "G1HeapRegionType::OldMask|HeapRegionType::OldMask"),
		FIRST_OLD_MASK);

	regions->bottom = heap_layout_range(jvm).bottom;
	if (!prepare(regions,
		     plausible(vmstructs_follow(vmstructs, table, "G1HeapRegionTable::_length"))))
		return false;

	size_t count = regions->count;
	uint64_t *objects = regions->tops + count;
	uint64_t *types = objects + count;

	if (!memory_read(memory, vmstructs_follow(vmstructs, table, "G1HeapRegionTable::_base"),
			 objects, count * WORD))
		return false;
	memory_gather(memory, objects, type, 4, types, count);
	for (size_t i = 0; i < count; i++)
		if (regions->of_eden ? types[i] != EDEN_TAG : !(types[i] & old_mask))
			objects[i] = 0;
	memory_gather(memory, objects,
		      vmstructs_find(vmstructs,
				     "G1HeapRegion::_top|HeapRegion::_top|G1ContiguousSpace::_top|"
				     "G1OffsetTableContigSpace::_top"),
		      WORD, regions->latest, count);
	return true;
}

void g1_regions_accept(struct g1_regions *regions, const struct jvm *jvm)
{
	uint64_t bottom = regions->bottom;

	regions->filled_count = 0;
	for (size_t i = 0; i < regions->count; i++, bottom += jvm->identity.region) {
		uint64_t top = regions->latest[i];
		/* A top that has fallen is of a region that was freed and taken again. */
		uint64_t start = regions->tops[i] >= bottom && regions->tops[i] <= top
					 ? regions->tops[i]
					 : bottom;

		if (top > start && top <= bottom + jvm->identity.region)
			regions->filled[regions->filled_count++] =
				(struct address_range){ start, top };
		regions->tops[i] = top;
	}
}

bool g1_regions_hold_filled(const struct g1_regions *regions, const struct jvm *jvm)
{
	for (size_t i = 0; i < regions->filled_count; i++) {
		const struct address_range *range = &regions->filled[i];
		size_t index = (range->start - regions->bottom) / jvm->identity.region;

		if (index >= regions->count || regions->latest[index] < range->end)
			return false;
	}
	return true;
}

void g1_regions_forget(struct g1_regions *regions)
{
	for (size_t i = 0; regions->tops && i < regions->count; i++)
		regions->tops[i] = 0;
}

void g1_regions_free(struct g1_regions *regions)
{
	free(regions->tops);
	free(regions->filled);
}
