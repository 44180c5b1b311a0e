// SPDX-License-Identifier: MIT
#include "user/heap/g1_regions.h"

#include <stdlib.h>
#include <string.h>

#include "user/heap/layout.h"

/* A heap of a terabyte, in regions of a megabyte. */
#define MAX_REGIONS (1 << 20)
#define REGION_TYPE "G1HeapRegion::_type|HeapRegion::_type"
/* A region's type follows its remembered set and its index. */
#define TYPE_OFFSET 12
#define TYPE_BYTES 4
#define MOST_REGION_BYTES 512
/* JDK 8 does not export a region's type. It follows the remembered set, the index and a context. */
#define FIRST_TYPE_OFFSET 16
#define FIRST_OLD_MASK 8
#define EDEN_TAG 2
#define YOUNG_MASK 2
#define HUMONGOUS_MASK 4

static uint64_t region_table(const struct vmstructs *vmstructs)
{
	uint64_t manager =
		vmstructs_member(vmstructs, vmstructs_heap(vmstructs), "G1CollectedHeap::_hrm");

	return vmstructs_member(vmstructs, manager,
				"G1HeapRegionManager::_regions|HeapRegionManager::_regions");
}

size_t g1_regions_count(const struct jvm *jvm)
{
	uint64_t count = vmstructs_follow(&jvm->vmstructs, region_table(&jvm->vmstructs),
					  "G1HeapRegionTable::_length");

	return count <= MAX_REGIONS ? count : 0;
}

int64_t g1_regions_remset_offset(const struct jvm *jvm)
{
	return known_or(
		known_excess(vmstructs_find(&jvm->vmstructs, REGION_TYPE), TYPE_OFFSET),
		vmstructs_find(&jvm->vmstructs, "G1OffsetTableContigSpace|G1ContiguousSpace"));
}

bool g1_regions_read_objects(const struct jvm *jvm, uint64_t *objects, size_t count)
{
	const struct vmstructs *vmstructs = &jvm->vmstructs;
	uint64_t base =
		vmstructs_follow(vmstructs, region_table(vmstructs), "G1HeapRegionTable::_base");

	return memory_read(jvm->memory, base, objects, count * WORD);
}

static int64_t type_offset(const struct jvm *jvm)
{
	return known_or(vmstructs_find(&jvm->vmstructs, REGION_TYPE),
			g1_regions_remset_offset(jvm) + FIRST_TYPE_OFFSET);
}

static int64_t top_offset(const struct jvm *jvm)
{
	return vmstructs_find(&jvm->vmstructs,
			      "G1HeapRegion::_top|HeapRegion::_top|G1ContiguousSpace::_top|"
			      "G1OffsetTableContigSpace::_top");
}

static bool read_types(const struct jvm *jvm, uint64_t *objects, uint64_t *types, size_t count)
{
	if (!g1_regions_read_objects(jvm, objects, count))
		return false;
	memory_gather(jvm->memory, objects, type_offset(jvm), TYPE_BYTES, types, count);
	return true;
}

void g1_regions_read_tops(const struct jvm *jvm, const uint64_t *objects, uint64_t *tops,
			  size_t count)
{
	memory_gather(jvm->memory, objects, top_offset(jvm), WORD, tops, count);
}

static int64_t old_mask_of(const struct jvm *jvm)
{
	return known_or(vmstructs_find(&jvm->vmstructs,
				       "G1HeapRegionType::OldMask|HeapRegionType::OldMask"),
			FIRST_OLD_MASK);
}

static enum g1_region_kind kind_of(uint64_t type)
{
	if (type & YOUNG_MASK)
		return type == EDEN_TAG ? G1_EDEN : G1_SURVIVOR;
	if (type & HUMONGOUS_MASK)
		return type & 1 ? G1_HUMONGOUS_REST : G1_HUMONGOUS_START;
	return type ? G1_OLD : G1_FREE;
}

/* A region's top and type are read in one piece, as the cost is by the piece. */
bool g1_regions_list(const struct jvm *jvm, struct g1_region *regions, size_t count)
{
	int64_t top_at = top_offset(jvm);
	int64_t type_at = type_offset(jvm);
	int64_t first = min64(top_at, type_at);
	int64_t last = max64(top_at, type_at);

	if (!known(first) || last > MOST_REGION_BYTES)
		return false;

	int64_t bytes = round_up(last - first + WORD, WORD);
	uint64_t *objects = calloc(count, WORD + bytes);
	int64_t archive_mask =
		known_or(vmstructs_find(&jvm->vmstructs, "HeapRegionType::ArchiveMask"), 0);
	bool is_read = objects && g1_regions_read_objects(jvm, objects, count);

	if (is_read)
		memory_gather(jvm->memory, objects, first, bytes, objects + count, count);
	for (size_t i = 0; is_read && i < count; i++) {
		const char *copy = (const char *)(objects + count) + i * bytes;
		uint32_t type;
		uint64_t top;

		memcpy(&type, copy + (type_at - first), sizeof(type));
		memcpy(&top, copy + (top_at - first), sizeof(top));
		regions[i] =
			(struct g1_region){ kind_of(type), type & archive_mask, type ? top : 0 };
	}
	free(objects);
	return is_read;
}

int64_t g1_regions_pinned_young(const struct jvm *jvm)
{
	int64_t offset = vmstructs_find(
		&jvm->vmstructs,
		"G1HeapRegion::_pinned_object_count|HeapRegion::_pinned_object_count");

	if (!known(offset))
		return 0;

	size_t count = g1_regions_count(jvm);
	uint64_t *objects = count ? calloc(2 * count, sizeof(*objects)) : NULL;

	if (!objects || !g1_regions_read_objects(jvm, objects, count)) {
		free(objects);
		return UNKNOWN;
	}

	uint64_t *values = objects + count;
	int64_t bytes = 0;

	memory_gather(jvm->memory, objects, offset, WORD, values, count);
	for (size_t i = 0; i < count; i++)
		objects[i] = values[i] ? objects[i] : 0;
	memory_gather(jvm->memory, objects, type_offset(jvm), TYPE_BYTES, values, count);
	for (size_t i = 0; i < count; i++)
		bytes += values[i] & YOUNG_MASK ? jvm->identity.region : 0;
	free(objects);
	return bytes;
}

static bool prepare(struct g1_regions *regions, size_t count)
{
	if (!regions->count && count) {
		/* Four arrays in one: accepted tops, region objects, types and latest tops. */
		regions->tops = calloc(4 * count, sizeof(*regions->tops));
		regions->latest = regions->tops ? regions->tops + 3 * count : NULL;
		regions->filled = calloc(count, sizeof(*regions->filled));
		regions->count = count;
	}
	return regions->tops && regions->filled && regions->count == count;
}

bool g1_regions_read(struct g1_regions *regions, const struct jvm *jvm)
{
	int64_t old_mask = old_mask_of(jvm);

	regions->bottom = heap_layout_range(jvm).bottom;
	if (!prepare(regions, g1_regions_count(jvm)))
		return false;

	size_t count = regions->count;
	uint64_t *objects = regions->tops + count;
	uint64_t *types = objects + count;

	if (!read_types(jvm, objects, types, count))
		return false;
	for (size_t i = 0; i < count; i++)
		if (regions->of_eden ? types[i] != EDEN_TAG : !(types[i] & old_mask))
			objects[i] = 0;
	g1_regions_read_tops(jvm, objects, regions->latest, count);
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
