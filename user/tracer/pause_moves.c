// SPDX-License-Identifier: MIT
#include "user/tracer/pause_moves.h"

#include "user/heap/layout.h"

/* In the order of reading. The counts come again at the end, to show a torn reading. */
enum counter_index {
	COLLECTIONS,
	FULL_COLLECTIONS,
	IS_ACTIVE,
	YOUNG_PAUSES,
	OLD_PAUSES,
	CYCLE_PAUSES, /* remark and cleanup, which free regions */
	OLD_ENTRY_TIME,
	OLD_EXIT_TIME,
	FINDS_DERIVED_POINTERS,
	OLD_EXIT_TIME_AGAIN,
	COLLECTIONS_AGAIN,
	FULL_COLLECTIONS_AGAIN,
};

static const uint8_t sizes[PAUSE_COUNTERS] = { 4, 4, 1, 8, 8, 8, 8, 8, 1, 8, 4, 4 };

static bool read_counters(const struct pause_moves *pauses, struct memory *memory, void *values)
{
	struct iovec local[PAUSE_COUNTERS];
	struct iovec remote[PAUSE_COUNTERS];
	size_t count = 0;

	for (int i = 0; i < PAUSE_COUNTERS; i++) {
		if (!pauses->addresses[i])
			continue;
		local[count] = (struct iovec){ (uint64_t *)values + i, sizes[i] };
		remote[count++] = (struct iovec){ (void *)pauses->addresses[i], sizes[i] };
	}
	memory_read_pieces(memory, local, remote, count);
	return count && local[count - 1].iov_len;
}

/*
 * A full collection changes nothing but mark words and dead objects until it starts to adjust
 * pointers, and just before that it closes the table of derived pointers. Until then the epoch is
 * the one before it, which is the only time to read a JVM that does little else than collect.
 */
static struct heap_epoch read_epoch(const struct heap_moves *moves, struct memory *memory)
{
	uint64_t values[PAUSE_COUNTERS] = { 0 };

	if (!read_counters((const struct pause_moves *)moves, memory, values))
		return (struct heap_epoch){ UNKNOWN, UNKNOWN, .is_moving = true };

	bool is_torn = values[COLLECTIONS] != values[COLLECTIONS_AGAIN] ||
		       values[FULL_COLLECTIONS] != values[FULL_COLLECTIONS_AGAIN] ||
		       values[OLD_EXIT_TIME] != values[OLD_EXIT_TIME_AGAIN];
	bool is_full = values[IS_ACTIVE] && values[OLD_ENTRY_TIME] > values[OLD_EXIT_TIME];
	uint64_t marking = is_full && values[FINDS_DERIVED_POINTERS];
	uint64_t old = values[FULL_COLLECTIONS] + values[OLD_PAUSES] - 2 * marking;
	uint64_t others =
		values[COLLECTIONS] + values[YOUNG_PAUSES] + values[CYCLE_PAUSES] - marking;

	return (struct heap_epoch){
		.moves = (int64_t)((old + others) & INT64_MAX),
		.old_moves = (int64_t)(old & INT64_MAX),
		.is_moving = is_torn || (values[IS_ACTIVE] && !marking),
		.is_compacting = is_full && !marking,
	};
}

int64_t pause_moves_cycle_pauses(const struct pause_moves *pauses)
{
	uint64_t address = pauses->addresses[CYCLE_PAUSES];

	return address ? memory_number(pauses->jvm->memory, address, WORD) : UNKNOWN;
}

void pause_moves_init(struct pause_moves *pauses, const struct jvm *jvm)
{
	static const char *const names[PAUSE_COUNTERS] = {
		[YOUNG_PAUSES] = "sun.gc.collector.0.invocations",
		[OLD_PAUSES] = "sun.gc.collector.1.invocations",
		[CYCLE_PAUSES] = "sun.gc.collector.2.invocations",
		[OLD_ENTRY_TIME] = "sun.gc.collector.1.lastEntryTime",
		[OLD_EXIT_TIME] = "sun.gc.collector.1.lastExitTime",
	};
	uint64_t *addresses = pauses->addresses;

	pauses->jvm = jvm;
	pauses->moves.epoch = read_epoch;
	for (int i = 0; i < PAUSE_COUNTERS; i++) {
		addresses[i] = names[i] ? perfdata_address(&jvm->perfdata, names[i]) : 0;
		/* A core file may lack them. */
		if (!known(memory_number(jvm->memory, addresses[i], 1)))
			addresses[i] = 0;
	}
	addresses[COLLECTIONS] = heap_layout_collections_at(&jvm->vmstructs);
	addresses[FULL_COLLECTIONS] = heap_layout_full_collections_at(&jvm->vmstructs);
	addresses[IS_ACTIVE] = heap_layout_is_collecting_at(&jvm->vmstructs);
	addresses[FINDS_DERIVED_POINTERS] = jvm->symbols.addresses[SYMBOL_DERIVED_POINTERS_ACTIVE];
	addresses[OLD_EXIT_TIME_AGAIN] = addresses[OLD_EXIT_TIME];
	addresses[COLLECTIONS_AGAIN] = addresses[COLLECTIONS];
	addresses[FULL_COLLECTIONS_AGAIN] = addresses[FULL_COLLECTIONS];
}
