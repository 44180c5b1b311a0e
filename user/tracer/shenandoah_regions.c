// SPDX-License-Identifier: MIT
#include "user/tracer/shenandoah_regions.h"

#include <stddef.h>
#include <stdlib.h>

#define MOST_REGIONS (1 << 20)
#define SMALLEST_SHIFT 16
#define LARGEST_SHIFT 32
#define REGION_WORDS 12
#define BATCH 256
#define MOST_UPTIME_S 1e10

/* How a ShenandoahHeapRegion starts. The last two are not exported, so their values are checked. */
struct remote_region {
	uint64_t index;
	uint64_t bottom;
	uint64_t end;
	uint64_t new_top;
	double emptied_s;
};

/* By ShenandoahHeapRegion::RegionState. */
static const struct {
	const char *name;
	enum shenandoah_region_kind kind;
} states[] = {
	{ "ShenandoahHeapRegion::_empty_uncommitted", SHENANDOAH_FREE },
	{ "ShenandoahHeapRegion::_empty_committed", SHENANDOAH_FREE },
	{ "ShenandoahHeapRegion::_regular", SHENANDOAH_REGULAR },
	{ "ShenandoahHeapRegion::_humongous_start", SHENANDOAH_REGULAR },
	{ "ShenandoahHeapRegion::_humongous_cont", SHENANDOAH_HUMONGOUS_REST },
	{ "ShenandoahHeapRegion::_pinned_humongous_start", SHENANDOAH_REGULAR },
	{ "ShenandoahHeapRegion::_cset", SHENANDOAH_COLLECTION_SET },
	{ "ShenandoahHeapRegion::_pinned", SHENANDOAH_REGULAR },
	{ "ShenandoahHeapRegion::_pinned_cset", SHENANDOAH_COLLECTION_SET },
	{ "ShenandoahHeapRegion::_trash", SHENANDOAH_FREE },
};

static bool follows_start(int64_t offset)
{
	return offset >= (int64_t)sizeof(struct remote_region) && offset < REGION_WORDS * WORD &&
	       offset % WORD == 0;
}

int shenandoah_regions_open(struct shenandoah_regions *table, const struct jvm *jvm)
{
	const struct vmstructs *vmstructs = &jvm->vmstructs;
	uint64_t heap = vmstructs_heap(vmstructs);
	int64_t count = vmstructs_number(vmstructs, heap, "ShenandoahHeap::_num_regions", WORD);
	int64_t shift = vmstructs_static_number(vmstructs,
						"ShenandoahHeapRegion::RegionSizeBytesShift", WORD);

	*table = (struct shenandoah_regions){
		.shift = (int)shift,
		.count = count,
		.state_offset = vmstructs_find(vmstructs, "ShenandoahHeapRegion::_state"),
		.top_offset = vmstructs_find(vmstructs, "ShenandoahHeapRegion::_top"),
	};
	for (size_t i = 0; i < COUNT(states); i++)
		if (vmstructs_find(vmstructs, states[i].name) != (int64_t)i)
			return -EPROTO;
	if (count <= 0 || count > MOST_REGIONS || shift < SMALLEST_SHIFT || shift > LARGEST_SHIFT ||
	    !follows_start(table->state_offset) || !follows_start(table->top_offset))
		return -EPROTO;
	table->addresses = malloc(count * WORD);
	if (!table->addresses)
		return -ENOMEM;
	if (!memory_read(jvm->memory, vmstructs_follow(vmstructs, heap, "ShenandoahHeap::_regions"),
			 table->addresses, count * WORD))
		return -EPROTO;
	table->bottom =
		vmstructs_follow(vmstructs, table->addresses[0], "ShenandoahHeapRegion::_bottom");

	struct shenandoah_region *regions = malloc(count * sizeof(*regions));
	int error = !regions						   ? -ENOMEM
		    : shenandoah_regions_read(table, jvm->memory, regions) ? 0
									   : -EPROTO;

	free(regions);
	return error;
}

void shenandoah_regions_close(struct shenandoah_regions *table)
{
	free(table->addresses);
}

static bool parse(const struct shenandoah_regions *table, size_t index, const uint64_t *words,
		  struct shenandoah_region *region)
{
	uint64_t bottom = table->bottom + (index << table->shift);
	uint64_t bytes = 1ULL << table->shift;
	uint32_t state = (uint32_t)words[table->state_offset / WORD];
	struct remote_region remote;

	memcpy(&remote, words, sizeof(remote));
	if (state >= COUNT(states))
		return false;
	*region = (struct shenandoah_region){
		.kind = states[state].kind,
		.top = words[table->top_offset / WORD],
		.compacted_top = remote.new_top,
		.freed_at = words[offsetof(struct remote_region, emptied_s) / WORD],
	};
	return remote.bottom == bottom && remote.end == bottom + bytes &&
	       region->top - bottom <= bytes &&
	       (!remote.new_top || remote.new_top - bottom <= bytes) &&
	       (remote.emptied_s == 0 || isnormal(remote.emptied_s)) && remote.emptied_s >= 0 &&
	       remote.emptied_s < MOST_UPTIME_S;
}

bool shenandoah_regions_read(const struct shenandoah_regions *table, struct memory *memory,
			     struct shenandoah_region *regions)
{
	uint64_t words[BATCH * REGION_WORDS];

	for (size_t first = 0; first < table->count; first += BATCH) {
		size_t count = min64(BATCH, (int64_t)(table->count - first));

		memory_gather(memory, table->addresses + first, 0, REGION_WORDS * WORD, words,
			      count);
		for (size_t i = 0; i < count; i++)
			if (!parse(table, first + i, &words[i * REGION_WORDS], &regions[first + i]))
				return false;
	}
	return true;
}
