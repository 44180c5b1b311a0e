// SPDX-License-Identifier: MIT
/* The heap operations of G1. */
#include <string.h>

#include "model/policy/release.h"
#include "user/heap/heap_ops.h"

#define G1_HEAP_WORDS 224
#define G1_ALLOCATOR_WORDS 28

static uint64_t region_count(const struct vmstructs *vmstructs, uint64_t heap, const char *set)
{
	return vmstructs_member(vmstructs, vmstructs_member(vmstructs, heap, set),
				"G1HeapRegionSetBase::_length|HeapRegionSetBase::_length|"
				"HeapRegionSetBase::_count");
}

/*
 * vmStructs does not lead to G1's retained old region. Its pointer follows the OldGCAllocRegion,
 * so search the objects that the heap points to for the name that an OldGCAllocRegion holds.
 */
static uint64_t find_retained_region(const struct jvm *jvm, uint64_t heap)
{
	uint64_t candidates[G1_HEAP_WORDS];
	uint64_t words[G1_ALLOCATOR_WORDS];
	uint64_t library_end = jvm->symbols.addresses[SYMBOL_VM_STRUCTS];
	int after_name = release_has(jvm->identity.jdk, G1_FIRST_LAYOUT) ? 1 : 3;
	char name[24];

	if (!memory_read(jvm->memory, heap, candidates, sizeof(candidates)))
		return 0;
	for (int i = 0; i < G1_HEAP_WORDS; i++) {
		if (!memory_read(jvm->memory, candidates[i], words, sizeof(words)))
			continue;
		for (int word = 0; word < G1_ALLOCATOR_WORDS; word++) {
			if (words[word] < jvm->library.bias || words[word] > library_end)
				continue;
			memory_string(jvm->memory, words[word], name, sizeof(name));
			if (!strcmp(name, "Old GC Alloc Region"))
				return candidates[i] + (word + after_name) * WORD;
		}
	}
	return 0;
}

static void locate(struct heap_layout *layout, const struct jvm *jvm)
{
	const struct vmstructs *vmstructs = &jvm->vmstructs;

	heap_layout_locate_g1(layout, vmstructs);
	/* The rest gives exact sizes, for the releases whose memory pools count in whole regions.
	 */
	if (!release_has(jvm->identity.jdk, G1_SURVIVORS_IN_REGIONS))
		return;

	uint64_t heap = vmstructs_heap(vmstructs);
	uint64_t region = find_retained_region(jvm, heap);
	uint64_t allocator = vmstructs_follow(vmstructs, heap, "G1CollectedHeap::_allocator");

	layout->values[JGC_HEAP_USED] = heap_fetch_at(
		allocator
			? vmstructs_member(vmstructs, allocator, "G1Allocator::_summary_bytes_used")
			: vmstructs_member(vmstructs, heap, "G1CollectedHeap::_summary_bytes_used"),
		WORD);
	layout->values[JGC_PARTIAL_REGION] = heap_fetch_at(region, WORD);
	layout->values[JGC_PARTIAL_TOP] = heap_fetch_behind(
		vmstructs, region, "G1ContiguousSpace::_top|G1OffsetTableContigSpace::_top");
	layout->values[JGC_PARTIAL_END] = heap_fetch_behind(vmstructs, region, "Space::_end");
}

void heap_layout_locate_g1(struct heap_layout *layout, const struct vmstructs *vmstructs)
{
	static const char *const sizes[] = {
		"G1MonitoringSupport::_eden_space_used|G1MonitoringSupport::_eden_used",
		"G1MonitoringSupport::_survivor_space_used|G1MonitoringSupport::_survivor_used",
		"G1MonitoringSupport::_old_gen_used|G1MonitoringSupport::_old_used",
		"G1MonitoringSupport::_eden_space_committed|G1MonitoringSupport::_eden_committed",
		("G1MonitoringSupport::_survivor_space_committed|"
		 "G1MonitoringSupport::_survivor_committed"),
		"G1MonitoringSupport::_old_gen_committed|G1MonitoringSupport::_old_committed",
	};
	uint64_t heap = vmstructs_heap(vmstructs);
	uint64_t monitoring = vmstructs_follow(
		vmstructs, heap, "G1CollectedHeap::_monitoring_support|G1CollectedHeap::_g1mm");
	uint64_t humongous = region_count(vmstructs, heap, "G1CollectedHeap::_humongous_set");

	for (size_t i = 0; i < COUNT(sizes); i++)
		layout->values[JGC_G1_USED + i] =
			heap_fetch_at(vmstructs_member(vmstructs, monitoring, sizes[i]), WORD);
	layout->values[JGC_OLD_REGIONS] =
		heap_fetch_at(region_count(vmstructs, heap, "G1CollectedHeap::_old_set"), 4);
	layout->values[JGC_ARCHIVE_REGIONS] =
		heap_fetch_at(region_count(vmstructs, heap, "G1CollectedHeap::_archive_set"), 4);
	layout->values[JGC_HUMONGOUS_REGIONS] = heap_fetch_at(humongous, 4);
	layout->values[JGC_HUMONGOUS_BYTES] = heap_fetch_at(
		vmstructs_member(vmstructs, humongous, "HeapRegionSetCount::_capacity"), WORD);
}

static void read_generations(struct occupancy *occupancy, const struct jvm *jvm)
{
	struct heap_layout layout = { 0 };
	int64_t *sizes[] = { &occupancy->used.eden,	    &occupancy->used.survivor,
			     &occupancy->used.old,	    &occupancy->capacity.eden,
			     &occupancy->capacity.survivor, &occupancy->capacity.old };

	heap_layout_locate_g1(&layout, &jvm->vmstructs);
	for (size_t i = 0; i < COUNT(sizes); i++)
		*sizes[i] = plausible(
			memory_number(jvm->memory, layout.values[JGC_G1_USED + i].base, WORD));
	occupancy->max.old = jvm->identity.max_heap;
}

const struct heap_ops g1_heap_ops = {
	.locate = locate,
	.read_generations = read_generations,
	.capacity_padding = 8,
	.uses_only_s1 = true,
};
