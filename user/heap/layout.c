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
static struct jgc_fetch behind(const struct structs *structs, uint64_t pointer, const char *field)
{
	int64_t offset = structs_find(structs, field);

	return (struct jgc_fetch){
		.from = pointer && known(offset) ? JGC_FROM_POINTER : JGC_FROM_NOWHERE,
		.base = pointer,
		.offset = (int32_t)offset,
		.size = WORD,
	};
}

static uint64_t the_heap(const struct structs *structs)
{
	return structs_follow_static(structs, "Universe::_collectedHeap");
}

uint64_t heap_collections_at(const struct structs *structs)
{
	return structs_member(structs, the_heap(structs), "CollectedHeap::_total_collections");
}

/* It is not exported, but has always followed the count of all collections. */
static uint64_t full_collections_at(const struct structs *structs)
{
	return heap_collections_at(structs) + 4;
}

static void locate_serial(struct heap_layout *layout, const struct structs *structs, uint64_t heap)
{
	uint64_t young = structs_follow(structs, heap, SERIAL_YOUNG);
	uint64_t to_space = structs_member(structs, young, "DefNewGeneration::_to_space");

	layout->ages_at = structs_member(structs, young, "DefNewGeneration::_age_table");
	layout->values[JGC_THRESHOLD] =
		at(structs_member(structs, young, "DefNewGeneration::_tenuring_threshold"), 4);
	layout->values[JGC_TO_BOTTOM] =
		behind(structs, to_space, "ContiguousSpace::_bottom|Space::_bottom");
	layout->values[JGC_TO_TOP] = behind(structs, to_space, "ContiguousSpace::_top");
}

static void locate_parallel(struct heap_layout *layout, const struct jvm *jvm)
{
	const struct structs *structs = &jvm->structs;
	uint64_t young = structs_follow_static(structs, "ParallelScavengeHeap::_young_gen");
	uint64_t to_space = structs_member(structs, young, "PSYoungGen::_to_space");
	uint64_t threshold = jvm->symbols.addresses[SYMBOL_PARALLEL_THRESHOLD];

	if (threshold)
		layout->values[JGC_THRESHOLD] = at(threshold, 4);
	layout->values[JGC_TO_BOTTOM] =
		behind(structs, to_space, "MutableSpace::_bottom|ImmutableSpace::_bottom");
	layout->values[JGC_TO_TOP] = behind(structs, to_space, "MutableSpace::_top");
	layout->values[JGC_TO_END] =
		behind(structs, to_space, "MutableSpace::_end|ImmutableSpace::_end");
}

static uint64_t region_count(const struct structs *structs, uint64_t heap, const char *set)
{
	return structs_member(structs, structs_member(structs, heap, set),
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
	uint64_t library_end = jvm->symbols.addresses[SYMBOL_VM_STRUCTS];
	int after_name = release_has(jvm->facts.jdk, G1_FIRST_LAYOUT) ? 1 : 3;

	char name[24];

	if (!process_read(&jvm->process, heap, candidates, sizeof(candidates)))
		return 0;
	for (int i = 0; i < G1_HEAP_WORDS; i++) {
		if (!process_read(&jvm->process, candidates[i], words, sizeof(words)))
			continue;
		for (int word = 0; word < G1_ALLOCATOR_WORDS; word++) {
			if (words[word] < jvm->library.bias || words[word] > library_end)
				continue;
			process_string(&jvm->process, words[word], name, sizeof(name));
			if (!strcmp(name, "Old GC Alloc Region"))
				return candidates[i] + (word + after_name) * WORD;
		}
	}
	return 0;
}

/* What makes up for pools that count in whole regions. */
static void locate_g1_exact(struct heap_layout *layout, const struct jvm *jvm, uint64_t heap)
{
	const struct structs *structs = &jvm->structs;
	uint64_t region = find_partial_region(jvm, heap);
	uint64_t allocator = structs_follow(structs, heap, "G1CollectedHeap::_allocator");

	layout->values[JGC_HEAP_USED] = at(
		allocator ? structs_member(structs, allocator, "G1Allocator::_summary_bytes_used")
			  : structs_member(structs, heap, "G1CollectedHeap::_summary_bytes_used"),
		WORD);
	layout->values[JGC_PARTIAL_REGION] = at(region, WORD);
	layout->values[JGC_PARTIAL_TOP] = behind(
		&jvm->structs, region, "G1ContiguousSpace::_top|G1OffsetTableContigSpace::_top");
	layout->values[JGC_PARTIAL_END] = behind(structs, region, "Space::_end");
}

void heap_locate_g1(struct heap_layout *layout, const struct structs *structs)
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
	uint64_t heap = the_heap(structs);
	uint64_t monitoring = structs_follow(
		structs, heap, "G1CollectedHeap::_monitoring_support|G1CollectedHeap::_g1mm");
	uint64_t humongous = region_count(structs, heap, "G1CollectedHeap::_humongous_set");

	for (size_t i = 0; i < COUNT(sizes); i++)
		layout->values[JGC_G1_USED + i] =
			at(structs_member(structs, monitoring, sizes[i]), WORD);
	layout->values[JGC_OLD_REGIONS] =
		at(region_count(structs, heap, "G1CollectedHeap::_old_set"), 4);
	layout->values[JGC_ARCHIVE_REGIONS] =
		at(region_count(structs, heap, "G1CollectedHeap::_archive_set"), 4);
	layout->values[JGC_HUMONGOUS_REGIONS] = at(humongous, 4);
	layout->values[JGC_HUMONGOUS_BYTES] =
		at(structs_member(structs, humongous, "HeapRegionSetCount::_capacity"), WORD);
}

void heap_locate(struct heap_layout *layout, const struct jvm *jvm)
{
	const struct structs *structs = &jvm->structs;
	uint64_t heap = the_heap(structs);
	enum collector collector = jvm->facts.collector;

	*layout = (struct heap_layout){
		.cause_at = counters_address(&jvm->counters, "sun.gc.cause"),
	};
	layout->values[JGC_COLLECTIONS] = at(heap_collections_at(structs), 4);
	layout->values[JGC_FULL_COLLECTIONS] = at(full_collections_at(structs), 4);
	if (collector_is_modelled(collector))
		layout->values[JGC_THRESHOLD] = at(
			counters_address(&jvm->counters, "sun.gc.policy.tenuringThreshold"), WORD);
	if (collector == COLLECTOR_SERIAL || collector == COLLECTOR_CMS)
		locate_serial(layout, structs, heap);
	else if (collector == COLLECTOR_PARALLEL)
		locate_parallel(layout, jvm);
	else if (collector == COLLECTOR_G1)
		heap_locate_g1(layout, structs);
	if (collector == COLLECTOR_G1 && release_has(jvm->facts.jdk, G1_SURVIVORS_IN_REGIONS))
		locate_g1_exact(layout, jvm, heap);
}

struct heap_spaces heap_spaces(const struct jvm *jvm)
{
	const struct structs *structs = &jvm->structs;

	if (jvm->facts.collector == COLLECTOR_PARALLEL) {
		uint64_t young = structs_follow_static(structs, "ParallelScavengeHeap::_young_gen");
		uint64_t old = structs_follow_static(structs, "ParallelScavengeHeap::_old_gen");

		return (struct heap_spaces){
			structs_follow(structs, young, "PSYoungGen::_eden_space"),
			structs_follow(structs, young, "PSYoungGen::_from_space"),
			structs_follow(structs, old, "PSOldGen::_object_space"),
		};
	}

	uint64_t heap = the_heap(structs);
	uint64_t young = structs_follow(structs, heap, SERIAL_YOUNG);
	uint64_t pair = structs_member(structs, heap, "GenCollectedHeap::_gens");
	uint64_t old = pair ? process_pointer(&jvm->process, pair + WORD)
			    : structs_follow(structs, heap,
					     "SerialHeap::_old_gen|GenCollectedHeap::_old_gen");

	return (struct heap_spaces){
		structs_follow(structs, young, "DefNewGeneration::_eden_space"),
		structs_follow(structs, young, "DefNewGeneration::_from_space"),
		structs_follow(
			structs, jvm->facts.collector == COLLECTOR_CMS ? 0 : old,
			"TenuredGeneration::_the_space|OneContigSpaceCardGeneration::_the_space"),
	};
}

struct extent heap_extent(const struct jvm *jvm, uint64_t space)
{
	static const char *const fields[][3] = {
		{ "ContiguousSpace::_bottom|Space::_bottom", "ContiguousSpace::_top",
		  "ContiguousSpace::_end|Space::_end" },
		{ "MutableSpace::_bottom|ImmutableSpace::_bottom", "MutableSpace::_top",
		  "MutableSpace::_end|ImmutableSpace::_end" },
	};
	uint64_t words[3];

	for (int i = 0; i < 3; i++)
		words[i] = structs_member(&jvm->structs, space,
					  fields[jvm->facts.collector == COLLECTOR_PARALLEL][i]);
	process_gather(&jvm->process, words, 0, WORD, words, 3);
	return (struct extent){ words[0], words[1], words[2] };
}

int64_t heap_collections(const struct jvm *jvm)
{
	return process_number(&jvm->process, heap_collections_at(&jvm->structs), 4);
}

int64_t heap_full_collections(const struct jvm *jvm)
{
	return process_number(&jvm->process, full_collections_at(&jvm->structs), 4);
}

bool heap_is_collecting(const struct jvm *jvm)
{
	return process_number(
		&jvm->process,
		structs_member(&jvm->structs, the_heap(&jvm->structs),
			       "CollectedHeap::_is_stw_gc_active|CollectedHeap::_is_gc_active"),
		1);
}

struct extent heap_young_range(const struct jvm *jvm)
{
	const struct structs *structs = &jvm->structs;
	uint64_t region =
		jvm->facts.collector == COLLECTOR_PARALLEL
			? structs_member(structs,
					 structs_follow_static(structs,
							       "ParallelScavengeHeap::_young_gen"),
					 "PSYoungGen::_reserved")
			: structs_member(structs,
					 structs_follow(structs, the_heap(structs), SERIAL_YOUNG),
					 "Generation::_reserved");
	uint64_t start = jvm->facts.collector < COLLECTOR_G1
				 ? structs_follow(structs, region, "MemRegion::_start")
				 : 0;

	return (struct extent){ start, start,
				start + structs_follow(structs, region, "MemRegion::_word_size") *
						WORD };
}
