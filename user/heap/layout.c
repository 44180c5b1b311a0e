// SPDX-License-Identifier: MIT
#include "user/heap/layout.h"

#include <string.h>

#include "model/policy/release.h"

#define G1_HEAP_WORDS 224
#define G1_ALLOCATOR_WORDS 28
#define SERIAL_YOUNG "SerialHeap::_young_gen|GenCollectedHeap::_young_gen|GenCollectedHeap::_gens"

static struct jgc_fetch at(uint64_t address, int size)
{
	return (struct jgc_fetch){
		.from = address ? JGC_FROM_ADDRESS : JGC_FROM_NOWHERE,
		.base = address,
		.size = size,
	};
}

/* A field of an object that another may replace, as the two survivor spaces do. */
static struct jgc_fetch behind(const struct vmstructs *vmstructs, uint64_t pointer,
			       const char *field)
{
	int64_t offset = vmstructs_find(vmstructs, field);

	return (struct jgc_fetch){
		.from = pointer && known(offset) ? JGC_FROM_POINTER : JGC_FROM_NOWHERE,
		.base = pointer,
		.offset = (int32_t)offset,
		.size = WORD,
	};
}

static uint64_t the_heap(const struct vmstructs *vmstructs)
{
	return vmstructs_heap(vmstructs);
}

uint64_t heap_layout_collections_at(const struct vmstructs *vmstructs)
{
	return vmstructs_member(vmstructs, the_heap(vmstructs),
				"CollectedHeap::_total_collections");
}

/* It is not exported, but has always followed the count of all collections. */
static uint64_t full_collections_at(const struct vmstructs *vmstructs)
{
	return heap_layout_collections_at(vmstructs) + 4;
}

static void locate_serial(struct heap_layout *layout, const struct vmstructs *vmstructs,
			  uint64_t heap)
{
	uint64_t young = vmstructs_follow(vmstructs, heap, SERIAL_YOUNG);
	uint64_t to_space = vmstructs_member(vmstructs, young, "DefNewGeneration::_to_space");

	layout->ages_at = vmstructs_member(vmstructs, young, "DefNewGeneration::_age_table");
	layout->values[JGC_THRESHOLD] =
		at(vmstructs_member(vmstructs, young, "DefNewGeneration::_tenuring_threshold"), 4);
	layout->values[JGC_TO_BOTTOM] =
		behind(vmstructs, to_space, "ContiguousSpace::_bottom|Space::_bottom");
	layout->values[JGC_TO_TOP] = behind(vmstructs, to_space, "ContiguousSpace::_top");
}

static void locate_parallel(struct heap_layout *layout, const struct jvm *jvm)
{
	const struct vmstructs *vmstructs = &jvm->vmstructs;
	uint64_t young = vmstructs_follow_static(vmstructs, "ParallelScavengeHeap::_young_gen");
	uint64_t to_space = vmstructs_member(vmstructs, young, "PSYoungGen::_to_space");
	uint64_t threshold = jvm->symbols.addresses[SYMBOL_PARALLEL_THRESHOLD];

	if (threshold)
		layout->values[JGC_THRESHOLD] = at(threshold, 4);
	layout->values[JGC_TO_BOTTOM] =
		behind(vmstructs, to_space, "MutableSpace::_bottom|ImmutableSpace::_bottom");
	layout->values[JGC_TO_TOP] = behind(vmstructs, to_space, "MutableSpace::_top");
	layout->values[JGC_TO_END] =
		behind(vmstructs, to_space, "MutableSpace::_end|ImmutableSpace::_end");
}

static uint64_t region_count(const struct vmstructs *vmstructs, uint64_t heap, const char *set)
{
	return vmstructs_member(vmstructs, vmstructs_member(vmstructs, heap, set),
				"G1HeapRegionSetBase::_length|HeapRegionSetBase::_length|"
				"HeapRegionSetBase::_count");
}

/*
 * vmStructs does not lead to G1's partly filled old region. The pointer to it follows the object
 * that fills such regions, which holds its own name, in an allocator that the heap points to.
 */
static uint64_t find_partial_region(const struct jvm *jvm, uint64_t heap)
{
	uint64_t candidates[G1_HEAP_WORDS];
	uint64_t words[G1_ALLOCATOR_WORDS];
	uint64_t library_end = jvm->symbols.addresses[SYMBOL_VM_VMSTRUCTS];
	int after_name = release_has(jvm->facts.jdk, G1_FIRST_LAYOUT) ? 1 : 3;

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

/* What makes up for pools that count in whole regions. */
static void locate_g1_exact(struct heap_layout *layout, const struct jvm *jvm, uint64_t heap)
{
	const struct vmstructs *vmstructs = &jvm->vmstructs;
	uint64_t region = find_partial_region(jvm, heap);
	uint64_t allocator = vmstructs_follow(vmstructs, heap, "G1CollectedHeap::_allocator");

	layout->values[JGC_HEAP_USED] = at(
		allocator
			? vmstructs_member(vmstructs, allocator, "G1Allocator::_summary_bytes_used")
			: vmstructs_member(vmstructs, heap, "G1CollectedHeap::_summary_bytes_used"),
		WORD);
	layout->values[JGC_PARTIAL_REGION] = at(region, WORD);
	layout->values[JGC_PARTIAL_TOP] = behind(
		&jvm->vmstructs, region, "G1ContiguousSpace::_top|G1OffsetTableContigSpace::_top");
	layout->values[JGC_PARTIAL_END] = behind(vmstructs, region, "Space::_end");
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
	uint64_t heap = the_heap(vmstructs);
	uint64_t monitoring = vmstructs_follow(
		vmstructs, heap, "G1CollectedHeap::_monitoring_support|G1CollectedHeap::_g1mm");
	uint64_t humongous = region_count(vmstructs, heap, "G1CollectedHeap::_humongous_set");

	for (size_t i = 0; i < COUNT(sizes); i++)
		layout->values[JGC_G1_USED + i] =
			at(vmstructs_member(vmstructs, monitoring, sizes[i]), WORD);
	layout->values[JGC_OLD_REGIONS] =
		at(region_count(vmstructs, heap, "G1CollectedHeap::_old_set"), 4);
	layout->values[JGC_ARCHIVE_REGIONS] =
		at(region_count(vmstructs, heap, "G1CollectedHeap::_archive_set"), 4);
	layout->values[JGC_HUMONGOUS_REGIONS] = at(humongous, 4);
	layout->values[JGC_HUMONGOUS_BYTES] =
		at(vmstructs_member(vmstructs, humongous, "HeapRegionSetCount::_capacity"), WORD);
}

void heap_layout_locate(struct heap_layout *layout, const struct jvm *jvm)
{
	const struct vmstructs *vmstructs = &jvm->vmstructs;
	uint64_t heap = the_heap(vmstructs);
	enum collector collector = jvm->facts.collector;

	*layout = (struct heap_layout){
		.cause_at = perfdata_address(&jvm->counters, "sun.gc.cause"),
	};
	layout->values[JGC_COLLECTIONS] = at(heap_layout_collections_at(vmstructs), 4);
	layout->values[JGC_FULL_COLLECTIONS] = at(full_collections_at(vmstructs), 4);
	if (collector_traits[collector].copies_young)
		layout->values[JGC_THRESHOLD] = at(
			perfdata_address(&jvm->counters, "sun.gc.policy.tenuringThreshold"), WORD);
	if (collector == COLLECTOR_SERIAL || collector == COLLECTOR_CMS)
		locate_serial(layout, vmstructs, heap);
	else if (collector == COLLECTOR_PARALLEL)
		locate_parallel(layout, jvm);
	else if (collector == COLLECTOR_G1)
		heap_layout_locate_g1(layout, vmstructs);
	if (collector == COLLECTOR_G1 && release_has(jvm->facts.jdk, G1_SURVIVORS_IN_REGIONS))
		locate_g1_exact(layout, jvm, heap);
}

struct heap_spaces heap_layout_spaces(const struct jvm *jvm)
{
	const struct vmstructs *vmstructs = &jvm->vmstructs;

	if (jvm->facts.collector == COLLECTOR_PARALLEL) {
		uint64_t young =
			vmstructs_follow_static(vmstructs, "ParallelScavengeHeap::_young_gen");
		uint64_t old = vmstructs_follow_static(vmstructs, "ParallelScavengeHeap::_old_gen");

		return (struct heap_spaces){
			vmstructs_follow(vmstructs, young, "PSYoungGen::_eden_space"),
			vmstructs_follow(vmstructs, young, "PSYoungGen::_from_space"),
			vmstructs_follow(vmstructs, old, "PSOldGen::_object_space"),
		};
	}

	uint64_t heap = the_heap(vmstructs);
	uint64_t young = vmstructs_follow(vmstructs, heap, SERIAL_YOUNG);
	uint64_t pair = vmstructs_member(vmstructs, heap, "GenCollectedHeap::_gens");
	uint64_t old = pair ? memory_pointer(jvm->memory, pair + WORD)
			    : vmstructs_follow(vmstructs, heap,
					       "SerialHeap::_old_gen|GenCollectedHeap::_old_gen");

	return (struct heap_spaces){
		vmstructs_follow(vmstructs, young, "DefNewGeneration::_eden_space"),
		vmstructs_follow(vmstructs, young, "DefNewGeneration::_from_space"),
		vmstructs_follow(
			vmstructs, jvm->facts.collector == COLLECTOR_CMS ? 0 : old,
			"TenuredGeneration::_the_space|OneContigSpaceCardGeneration::_the_space"),
	};
}

struct extent heap_layout_extent(const struct jvm *jvm, uint64_t space)
{
	static const char *const fields[][3] = {
		{ "ContiguousSpace::_bottom|Space::_bottom", "ContiguousSpace::_top",
		  "ContiguousSpace::_end|Space::_end" },
		{ "MutableSpace::_bottom|ImmutableSpace::_bottom", "MutableSpace::_top",
		  "MutableSpace::_end|ImmutableSpace::_end" },
	};
	uint64_t words[3];

	for (int i = 0; i < 3; i++)
		words[i] = vmstructs_member(&jvm->vmstructs, space,
					    fields[jvm->facts.collector == COLLECTOR_PARALLEL][i]);
	memory_gather(jvm->memory, words, 0, WORD, words, 3);
	return (struct extent){ words[0], words[1], words[2] };
}

int64_t heap_layout_collections(const struct jvm *jvm)
{
	return memory_number(jvm->memory, heap_layout_collections_at(&jvm->vmstructs), 4);
}

int64_t heap_layout_full_collections(const struct jvm *jvm)
{
	return memory_number(jvm->memory, full_collections_at(&jvm->vmstructs), 4);
}

bool heap_layout_is_collecting(const struct jvm *jvm)
{
	return vmstructs_number(&jvm->vmstructs, the_heap(&jvm->vmstructs),
				"CollectedHeap::_is_stw_gc_active|CollectedHeap::_is_gc_active", 1);
}

struct extent heap_layout_young_range(const struct jvm *jvm)
{
	const struct vmstructs *vmstructs = &jvm->vmstructs;
	uint64_t region =
		jvm->facts.collector == COLLECTOR_PARALLEL
			? vmstructs_member(vmstructs,
					   vmstructs_follow_static(
						   vmstructs, "ParallelScavengeHeap::_young_gen"),
					   "PSYoungGen::_reserved")
			: vmstructs_member(
				  vmstructs,
				  vmstructs_follow(vmstructs, the_heap(vmstructs), SERIAL_YOUNG),
				  "Generation::_reserved");
	uint64_t start = jvm->facts.collector < COLLECTOR_G1
				 ? vmstructs_follow(vmstructs, region, "MemRegion::_start")
				 : 0;

	return (struct extent){
		start, start,
		start + vmstructs_follow(vmstructs, region, "MemRegion::_word_size") * WORD
	};
}
