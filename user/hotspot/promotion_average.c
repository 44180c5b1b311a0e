// SPDX-License-Identifier: MIT
#include "user/hotspot/promotion_average.h"

#include <math.h>

/* Enough for an old generation, and for Parallel's size policy. */
#define OWNER_WORDS 64
#define GC_STATS_WORDS 2

/* It is told by its weight and padding, and by the sum that it keeps. */
static bool is_average(const struct jvm *jvm, uint64_t address)
{
	struct jgc_average found;

	/* A collection may be between two of its stores, but hardly on two readings. */
	for (int reading = 0; reading < 2; reading++) {
		if (!memory_read(jvm->memory, address, &found, sizeof(found)) ||
		    found.weight != jvm->facts.average_weight ||
		    found.padding != jvm->facts.average_padding)
			return false;
		if (fabsf(found.mean + (float)found.padding * found.deviation - found.padded) <=
		    found.padded / 1024)
			return true;
	}
	return false;
}

/* The old generation points to it, up to JDK 21 through a GCStats object. */
static uint64_t find_in_generation(const struct jvm *jvm, const uint64_t *words, int64_t count)
{
	uint64_t stats[GC_STATS_WORDS];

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

/* The policy has three alike: of what survived, of what was pretenured, and then this one. */
static uint64_t find_in_policy(const struct jvm *jvm, const uint64_t *words)
{
	for (int i = 0, found = 0; i < OWNER_WORDS; i++)
		if (is_average(jvm, words[i]) && ++found == 3)
			return words[i];
	return 0;
}

uint64_t promotion_average_find_average(const struct jvm *jvm)
{
	const struct vmstructs *vmstructs = &jvm->vmstructs;
	enum collector collector = jvm->facts.collector;
	uint64_t heap = vmstructs_heap(vmstructs);
	uint64_t generations = vmstructs_member(vmstructs, heap, "GenCollectedHeap::_gens");
	uint64_t owner_at =
		collector == COLLECTOR_PARALLEL ? jvm->symbols.addresses[SYMBOL_PARALLEL_POLICY]
		: generations			? generations + WORD
						: vmstructs_member(vmstructs, heap,
								   "SerialHeap::_old_gen|GenCollectedHeap::_old_gen");
	uint64_t words[OWNER_WORDS];

	if (!collector_traits[collector].copies_young || collector == COLLECTOR_G1 ||
	    !memory_read(jvm->memory, memory_pointer(jvm->memory, owner_at), words, sizeof(words)))
		return 0;
	if (collector == COLLECTOR_PARALLEL)
		return find_in_policy(jvm, words);
	return find_in_generation(
		jvm, words,
		min64(vmstructs_find(vmstructs, "TenuredGeneration") / WORD, OWNER_WORDS));
}
