// SPDX-License-Identifier: MIT
/* The heap operations of Serial, CMS, Parallel and Epsilon, whose spaces are contiguous. */
#include <math.h>

#include "user/heap/heap_ops.h"

/* Enough for an old generation, and for Parallel's size policy. */
#define OWNER_WORDS 64
#define GC_STATS_WORDS 2
#define SERIAL_YOUNG "SerialHeap::_young_gen|GenCollectedHeap::_young_gen|GenCollectedHeap::_gens"

/* Bottom, top and end. */
static const char *const contiguous_space[] = { "ContiguousSpace::_bottom|Space::_bottom",
						"ContiguousSpace::_top",
						"ContiguousSpace::_end|Space::_end" };
static const char *const mutable_space[] = { "MutableSpace::_bottom|ImmutableSpace::_bottom",
					     "MutableSpace::_top",
					     "MutableSpace::_end|ImmutableSpace::_end" };

static void read_generations(struct occupancy *occupancy, const struct jvm *jvm)
{
	struct heap_spaces spaces = heap_layout_spaces(jvm);

	heap_layout_measure(jvm, spaces.eden, &occupancy->used.eden, &occupancy->capacity.eden);
	heap_layout_measure(jvm, spaces.from, &occupancy->used.survivor,
			    &occupancy->capacity.survivor);
	heap_layout_measure(jvm, spaces.old, &occupancy->used.old, &occupancy->capacity.old);
}

/*
 * Neither vmStructs nor a symbol names the promotion average. An AdaptivePaddedAverage is
 * recognised by its weight and padding, and by padded = mean + padding * deviation.
 */
static bool is_average(const struct jvm *jvm, uint64_t address)
{
	struct jgc_average found;

	/* A collection may be between two of its stores, but hardly on two readings. */
	for (int reading = 0; reading < 2; reading++) {
		if (!memory_read(jvm->memory, address, &found, sizeof(found)) ||
		    found.weight != jvm->identity.average_weight ||
		    found.padding != jvm->identity.average_padding)
			return false;
		if (fabsf(found.mean + (float)found.padding * found.deviation - found.padded) <=
		    found.padded / 1024)
			return true;
	}
	return false;
}

/* The old generation points to it, up to JDK 21 through a GCStats object. */
static uint64_t find_average_in_generation(const struct jvm *jvm, uint64_t generation)
{
	int64_t count =
		min64(vmstructs_find(&jvm->vmstructs, "TenuredGeneration") / WORD, OWNER_WORDS);
	uint64_t words[OWNER_WORDS];
	uint64_t stats[GC_STATS_WORDS];

	if (!memory_read(jvm->memory, generation, words, sizeof(words)))
		return 0;
	for (int i = 0; i < count; i++) {
		if (is_average(jvm, words[i]))
			return words[i];
		if (!memory_read(jvm->memory, words[i], stats, sizeof(stats)))
			continue;
		for (int word = 0; word < GC_STATS_WORDS; word++)
			if (is_average(jvm, stats[word]))
				return stats[word];
	}
	return 0;
}

/* The size policy has three such averages: survived, pretenured, and then promoted. */
static uint64_t find_average_in_policy(const struct jvm *jvm)
{
	uint64_t policy =
		memory_pointer(jvm->memory, jvm->symbols.addresses[SYMBOL_PARALLEL_POLICY]);
	uint64_t words[OWNER_WORDS];

	if (!memory_read(jvm->memory, policy, words, sizeof(words)))
		return 0;
	for (int i = 0, found = 0; i < OWNER_WORDS; i++)
		if (is_average(jvm, words[i]) && ++found == 3)
			return words[i];
	return 0;
}

static uint64_t serial_young(const struct vmstructs *vmstructs)
{
	return vmstructs_follow(vmstructs, vmstructs_heap(vmstructs), SERIAL_YOUNG);
}

/* JDK 8 keeps both generations in an array. */
static uint64_t serial_old(const struct vmstructs *vmstructs)
{
	uint64_t heap = vmstructs_heap(vmstructs);
	uint64_t both = vmstructs_member(vmstructs, heap, "GenCollectedHeap::_gens");

	return both ? memory_pointer(vmstructs->memory, both + WORD)
		    : vmstructs_follow(vmstructs, heap,
				       "SerialHeap::_old_gen|GenCollectedHeap::_old_gen");
}

static void locate_serial(struct heap_layout *layout, const struct jvm *jvm)
{
	const struct vmstructs *vmstructs = &jvm->vmstructs;
	uint64_t young = serial_young(vmstructs);
	uint64_t to_space = vmstructs_member(vmstructs, young, "DefNewGeneration::_to_space");

	layout->ages_at = vmstructs_member(vmstructs, young, "DefNewGeneration::_age_table");
	layout->average_at = find_average_in_generation(jvm, serial_old(vmstructs));
	layout->values[JGC_THRESHOLD] = heap_fetch_at(
		vmstructs_member(vmstructs, young, "DefNewGeneration::_tenuring_threshold"), 4);
	layout->values[JGC_TO_BOTTOM] = heap_fetch_behind(vmstructs, to_space, contiguous_space[0]);
	layout->values[JGC_TO_TOP] = heap_fetch_behind(vmstructs, to_space, contiguous_space[1]);
}

static struct heap_spaces serial_spaces(const struct jvm *jvm)
{
	const struct vmstructs *vmstructs = &jvm->vmstructs;
	uint64_t young = serial_young(vmstructs);
	uint64_t old = serial_old(vmstructs);
	bool has_free_lists = traits_of(&jvm->identity)->has_free_lists;

	return (struct heap_spaces){
		vmstructs_follow(vmstructs, young, "DefNewGeneration::_eden_space"),
		vmstructs_follow(vmstructs, young, "DefNewGeneration::_from_space"),
		vmstructs_follow(vmstructs, young, "DefNewGeneration::_to_space"),
		vmstructs_follow(
			vmstructs, has_free_lists ? 0 : old,
			"TenuredGeneration::_the_space|OneContigSpaceCardGeneration::_the_space"),
		vmstructs_follow(vmstructs, has_free_lists ? old : 0,
				 "ConcurrentMarkSweepGeneration::_cmsSpace"),
		vmstructs_member(vmstructs, young, "Generation::_reserved"),
	};
}

/* Also for CMS. */
const struct heap_ops serial_heap_ops = {
	.locate = locate_serial,
	.spaces = serial_spaces,
	.space_fields = contiguous_space,
	.read_generations = read_generations,
};

static uint64_t parallel_young(const struct vmstructs *vmstructs)
{
	return vmstructs_follow_static(vmstructs, "ParallelScavengeHeap::_young_gen");
}

static void locate_parallel(struct heap_layout *layout, const struct jvm *jvm)
{
	const struct vmstructs *vmstructs = &jvm->vmstructs;
	uint64_t to_space =
		vmstructs_member(vmstructs, parallel_young(vmstructs), "PSYoungGen::_to_space");
	uint64_t threshold = jvm->symbols.addresses[SYMBOL_PARALLEL_THRESHOLD];

	layout->average_at = find_average_in_policy(jvm);
	if (threshold)
		layout->values[JGC_THRESHOLD] = heap_fetch_at(threshold, 4);
	layout->values[JGC_TO_BOTTOM] = heap_fetch_behind(vmstructs, to_space, mutable_space[0]);
	layout->values[JGC_TO_TOP] = heap_fetch_behind(vmstructs, to_space, mutable_space[1]);
	layout->values[JGC_TO_END] = heap_fetch_behind(vmstructs, to_space, mutable_space[2]);
}

static struct heap_spaces parallel_spaces(const struct jvm *jvm)
{
	const struct vmstructs *vmstructs = &jvm->vmstructs;
	uint64_t young = parallel_young(vmstructs);
	uint64_t old = vmstructs_follow_static(vmstructs, "ParallelScavengeHeap::_old_gen");

	return (struct heap_spaces){
		vmstructs_follow(vmstructs, young, "PSYoungGen::_eden_space"),
		vmstructs_follow(vmstructs, young, "PSYoungGen::_from_space"),
		vmstructs_follow(vmstructs, young, "PSYoungGen::_to_space"),
		vmstructs_follow(vmstructs, old, "PSOldGen::_object_space"),
		.young_reserved = vmstructs_member(vmstructs, young, "PSYoungGen::_reserved"),
	};
}

const struct heap_ops parallel_heap_ops = {
	.locate = locate_parallel,
	.spaces = parallel_spaces,
	.space_fields = mutable_space,
	.read_generations = read_generations,
	.lacks_age_table = true,
};

static struct heap_spaces epsilon_spaces(const struct jvm *jvm)
{
	return (struct heap_spaces){
		.whole = vmstructs_follow(&jvm->vmstructs, vmstructs_heap(&jvm->vmstructs),
					  "EpsilonHeap::_space"),
	};
}

static void read_epsilon(const struct jvm *jvm, int64_t *used, int64_t *capacity)
{
	heap_layout_measure(jvm, epsilon_spaces(jvm).whole, used, capacity);
}

const struct heap_ops epsilon_heap_ops = { .spaces = epsilon_spaces,
					   .space_fields = contiguous_space,
					   .read_whole_heap = read_epsilon };
