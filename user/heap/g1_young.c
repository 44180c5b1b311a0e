// SPDX-License-Identifier: MIT
#include "user/heap/g1_young.h"

#include <string.h>

#include "model/policy/release.h"
#include "user/heap/g1_regions.h"

#define MOST_HEAP_WORDS 512
#define ALLOCATOR_WORDS 12
#define POLICY_WORDS 256
/* The largest MutatorAllocRegion, and the last place in one for its name. */
#define ALLOC_REGION_WORDS 12
#define LAST_NAME_WORD 5
#define ALLOC_REGION_NAME "Mutator Alloc Region"
/* From the policy's reserve factor, where G1 makes preventive collections. */
#define EDEN_RATES_OFFSET (-16)
#define PREDICTED_BYTES_OFFSET 48
#define MOST_PIECES (JGC_VALUES + 2 * MOST_NUMA_NODES + 3)

static bool is_in_library(const struct jvm *jvm, uint64_t address)
{
	return address >= jvm->library.bias && address - jvm->library.bias < GB;
}

/* It has a vtable, the current region, a count and, within a few words, its name. */
static bool is_alloc_region(const struct jvm *jvm, uint64_t address)
{
	uint64_t words[LAST_NAME_WORD + 1];
	char name[sizeof(ALLOC_REGION_NAME) + 1];

	if (!memory_read(jvm->memory, address, words, sizeof(words)) ||
	    !is_in_library(jvm, words[0]) || is_in_library(jvm, words[1]))
		return false;
	for (int i = 3; i <= LAST_NAME_WORD; i++) {
		if (!is_in_library(jvm, words[i]))
			continue;
		memory_string(jvm->memory, words[i], name, sizeof(name));
		return !strcmp(name, ALLOC_REGION_NAME);
	}
	return false;
}

static void add_allocators(struct g1_young *young, uint64_t first, uint64_t count)
{
	uint64_t at = first;

	young->allocators[young->allocator_count++] = first;
	while ((uint64_t)young->allocator_count < count && count <= MOST_NUMA_NODES &&
	       at < first + count * ALLOC_REGION_WORDS * WORD) {
		at += WORD;
		if (is_alloc_region(young->jvm, at))
			young->allocators[young->allocator_count++] = at;
	}
}

/* A G1Allocator points to the heap. It holds one such object or, from JDK 14, an array of them. */
static void try_allocator(struct g1_young *young, uint64_t heap, uint64_t address)
{
	const struct jvm *jvm = young->jvm;
	uint64_t words[ALLOCATOR_WORDS];

	if (!memory_read(jvm->memory, address, words, sizeof(words)) ||
	    (words[0] != heap && words[1] != heap))
		return;
	for (int i = 1; i < ALLOCATOR_WORDS && !young->allocator_count; i++) {
		if (is_in_library(jvm, words[i]) && is_alloc_region(jvm, address + i * WORD))
			add_allocators(young, address + i * WORD, 1);
		else if (is_alloc_region(jvm, words[i]))
			add_allocators(young, words[i], words[i - 1]);
	}
}

/*
 * The policy has the target and the fixed length, or from JDK 20 the desired and the target length.
 * The target is the lesser, and a fixed length may be 0.
 */
static int64_t target_of(uint64_t lengths)
{
	return min64((uint32_t)lengths, (int64_t)(lengths >> 32) ?: UINT32_MAX);
}

static bool is_pointer(const struct jvm *jvm, uint64_t word)
{
	return word % WORD == 0 && known(memory_number(jvm->memory, word, 1));
}

/* After those lengths come a third, two SurvRateGroups, the reserve factor and its regions. */
static void try_policy(struct g1_young *young, uint64_t address)
{
	const struct jvm *jvm = young->jvm;
	double factor = (double)flags_number(&jvm->flags, "G1ReservePercent") / 100;
	/* JDK 8 has some flags before the groups, and the overhead that it aims for after them. */
	bool is_first = release_has(jvm->identity.jdk, G1_FIRST_LAYOUT);
	int lengths_before = is_first ? 44 : 32;
	uint64_t words[POLICY_WORDS];
	uint64_t wanted;

	memcpy(&wanted, &factor, sizeof(wanted));
	if (!is_in_library(jvm, memory_pointer(jvm->memory, address)) ||
	    !memory_read(jvm->memory, address, words, sizeof(words)))
		return;
	for (int i = 6; i + 1 < POLICY_WORDS && !young->lengths_at; i++) {
		uint64_t lengths;

		memcpy(&lengths, (char *)&words[i] - lengths_before, sizeof(lengths));
		if (words[i] != wanted || !target_of(lengths) ||
		    target_of(lengths) > young->regions ||
		    (uint32_t)words[i + 1] > ceil(factor * (double)young->regions) ||
		    !is_pointer(jvm, words[i - 1 - is_first]) ||
		    !is_pointer(jvm, words[i - 2 - is_first]))
			continue;
		young->lengths_at = address + i * WORD - lengths_before;
		young->reserve_at = address + i * WORD;
	}
}

/* vmStructs leads to neither the allocator nor the policy, but the heap points to both. */
bool g1_young_init(struct g1_young *young, const struct jvm *jvm, const struct heap_layout *layout)
{
	uint64_t heap = vmstructs_heap(&jvm->vmstructs);
	int64_t count =
		min64(vmstructs_find(&jvm->vmstructs, "G1CollectedHeap") / WORD, MOST_HEAP_WORDS);
	uint64_t words[MOST_HEAP_WORDS];

	*young = (struct g1_young){
		.jvm = jvm,
		.layout = layout,
		.regions = (int64_t)g1_regions_count(jvm),
		.bottom = heap_layout_range(jvm).bottom,
		.count_offset = release_has(jvm->identity.jdk, G1_FIRST_LAYOUT) ? 20 : 16,
		.locker_percent = known_or(
			plausible(flags_number(&jvm->flags, "GCLockerEdenExpansionPercent")), 0),
		.plab_waste_percent =
			flags_number(&jvm->flags, "G1UsePreventiveGC") > 0
				? min64(flags_number(&jvm->flags, "TargetPLABWastePct"), 100)
				: UNKNOWN,
	};
	if (!young->regions || jvm->identity.region < MB || jvm->identity.region > GB ||
	    count <= 0 || !memory_read(jvm->memory, heap, words, count * WORD))
		return false;
	for (int i = 0; i < count; i++) {
		if (words[i] < (uint64_t)MB || words[i] % WORD ||
		    words[i] - heap < (uint64_t)count * WORD)
			continue;
		if (!young->allocator_count)
			try_allocator(young, heap, words[i]);
		if (!young->lengths_at)
			try_policy(young, words[i]);
	}
	return true;
}

struct g1_reading {
	uint64_t values[JGC_VALUES];
	uint64_t current[MOST_NUMA_NODES];
	uint64_t taken[MOST_NUMA_NODES];
	uint64_t lengths;
	uint64_t eden_rates;
	uint64_t predicted[2]; /* the bytes that will survive of survivors, and of old regions */
};

struct pieces {
	struct iovec local[MOST_PIECES];
	struct iovec remote[MOST_PIECES];
	size_t count;
};

static void add_piece(struct pieces *pieces, uint64_t address, void *to, size_t size)
{
	if (!address)
		return;
	pieces->local[pieces->count] = (struct iovec){ to, size };
	pieces->remote[pieces->count++] = (struct iovec){ (void *)address, size };
}

static bool read_all(const struct g1_young *young, struct g1_reading *reading)
{
	struct pieces pieces = { 0 };

	for (int i = JGC_OLD_REGIONS; i < JGC_VALUES; i++)
		if (i <= JGC_ARCHIVE_REGIONS || i >= JGC_G1_USED)
			add_piece(&pieces, young->layout->values[i].base, &reading->values[i],
				  young->layout->values[i].size);
	for (int i = 0; i < young->allocator_count; i++) {
		add_piece(&pieces, young->allocators[i] + WORD, &reading->current[i], WORD);
		add_piece(&pieces, young->allocators[i] + young->count_offset, &reading->taken[i],
			  4);
	}
	add_piece(&pieces, young->lengths_at, &reading->lengths, WORD);
	if (young->reserve_at && known(young->plab_waste_percent)) {
		add_piece(&pieces, young->reserve_at + EDEN_RATES_OFFSET, &reading->eden_rates,
			  WORD);
		add_piece(&pieces, young->reserve_at + PREDICTED_BYTES_OFFSET, reading->predicted,
			  sizeof(reading->predicted));
	}
	memory_read_pieces(young->jvm->memory, pieces.local, pieces.remote, pieces.count);
	for (size_t i = 0; i < pieces.count; i++)
		if (!pieces.local[i].iov_len)
			return false;
	for (int i = 0; i < JGC_VALUES; i++)
		if (!known(plausible(reading->values[i])))
			return false;
	return young->layout->values[JGC_G1_USED].base;
}

/* Returns eden's number of regions. Without the allocator, the current region is left out. */
static int64_t measure_eden(const struct g1_young *young, const struct g1_reading *reading,
			    int64_t *bytes)
{
	int64_t region = young->jvm->identity.region;
	uint64_t tops[MOST_NUMA_NODES];
	int64_t regions = 0;

	*bytes = (int64_t)reading->values[JGC_G1_USED];
	if (!young->allocator_count)
		return divide_up(*bytes, region);
	g1_regions_read_tops(young->jvm, reading->current, tops, young->allocator_count);
	*bytes = 0;
	for (int i = 0; i < young->allocator_count; i++) {
		int64_t taken = min64((int64_t)reading->taken[i], young->regions);
		/* With no region to allocate in, the current one is a full dummy. */
		int64_t left = taken ? (int64_t)((young->bottom - tops[i]) % region) : 0;

		/* An empty region is not published, so `left` is never a whole one. */
		regions += taken;
		*bytes += taken * region - left;
	}
	return regions;
}

/* G1SurvRateGroup: how many regions' worth of an eden of n + 1 regions is expected to survive. */
struct survival_rates {
	uint64_t length;
	uint64_t sums;
	double last;
};

static double regions_to_copy(const struct g1_young *young, double bytes)
{
	return ceil(floor(bytes * (double)(100 + young->plab_waste_percent) / 100) /
		    (double)young->jvm->identity.region);
}

/*
 * G1 collects early, in place of taking a region, when what it expects to copy would not fit in the
 * `spare` committed regions less eden's. Returns eden's regions then, or `most`.
 */
static int64_t preventive_length(const struct g1_young *young, const struct g1_reading *reading,
				 int64_t eden, int64_t most, int64_t spare)
{
	struct memory *memory = young->jvm->memory;
	struct survival_rates rates;
	int64_t low = max64(eden, !reading->values[JGC_G1_USED + 1]);
	int64_t high = most;

	if (!reading->eden_rates ||
	    !memory_read(memory, reading->eden_rates, &rates, sizeof(rates)) || !rates.length ||
	    rates.length > (uint64_t)young->regions)
		return most;
	/* The last length is tried first: on a heap with room, that settles it. */
	for (int64_t tried = high - 1; low < high; tried = (low + high) / 2) {
		int64_t index = min64(tried, (int64_t)rates.length - 1);
		double sum;

		if (!memory_read(memory, rates.sums + index * sizeof(sum), &sum, sizeof(sum)))
			return most;
		sum += (double)(tried - index) * rates.last;

		double needed = regions_to_copy(young, sum * (double)young->jvm->identity.region +
							       (double)reading->predicted[0]) +
				regions_to_copy(young, (double)reading->predicted[1]);

		if (needed > (double)(spare - tried - 1))
			high = tried;
		else
			low = tried + 1;
	}
	return high;
}

bool g1_young_read(const struct g1_young *young, struct young_state *state)
{
	struct g1_reading reading = { 0 };
	struct spaces *used = &state->used;
	int64_t region = young->jvm->identity.region;
	const int64_t *values = (const int64_t *)reading.values;

	if (!read_all(young, &reading))
		return false;

	int64_t eden = measure_eden(young, &reading, &used->eden);
	int64_t survivors = values[JGC_G1_COMMITTED + 1] / region;
	int64_t humongous = values[JGC_HUMONGOUS_BYTES] / region ?: values[JGC_HUMONGOUS_REGIONS];
	int64_t others =
		values[JGC_OLD_REGIONS] + values[JGC_ARCHIVE_REGIONS] + humongous + survivors;
	int64_t committed = (values[JGC_G1_COMMITTED] + values[JGC_G1_COMMITTED + 1] +
			     values[JGC_G1_COMMITTED + 2]) /
			    region;
	/* The memory pool's size of eden includes what it may grow by while a collection waits. */
	int64_t target = young->lengths_at ? target_of(reading.lengths) - survivors
					   : values[JGC_G1_COMMITTED] / region * 100 /
						     (100 + young->locker_percent);
	/* The heap grows for humongous objects and in a pause, but not for eden. */
	int64_t spare = min64(committed, young->regions) - others;
	int64_t limit = preventive_length(young, &reading, eden, min64(target, spare), spare);

	state->eden_limit = max64(limit, eden) * region;
	state->survivor_limit =
		divide_up(target + survivors, max64(young->jvm->identity.survivor_ratio, 1)) *
		region;
	used->survivor = values[JGC_G1_USED + 1];
	used->old = values[JGC_G1_USED + 2];
	used->humongous = min64(humongous * region, used->old);
	used->free = max64(young->regions - others - eden, 0) * region;
	return true;
}
