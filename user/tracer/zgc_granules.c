// SPDX-License-Identifier: MIT
#include "user/tracer/zgc_granules.h"

void zgc_granules_open(struct zgc_granules *granules, const struct zgc_heap *heap)
{
	*granules = (struct zgc_granules){ .count = heap->granules, .pages.pagemap = -1 };
	granules->has_pagemap =
		!heap->jvm->core && pagemap_open(&granules->pages, &heap->jvm->process);
}

void zgc_granules_close(struct zgc_granules *granules)
{
	pagemap_close(&granules->pages);
}

void zgc_granules_start(struct zgc_cursor *cursor, const struct zgc_granules *granules,
			struct memory *memory, uint64_t table, uint64_t first_granule)
{
	*cursor = (struct zgc_cursor){ granules, memory, table, first_granule };
}

static bool was_touched(struct zgc_cursor *cursor, uint64_t address)
{
	const struct pagemap *pages = &cursor->granules->pages;

	if (!cursor->granules->has_pagemap)
		return true;

	uint64_t page = address / pages->page_bytes;

	if (page - cursor->first_page >= (uint64_t)cursor->page_count) {
		cursor->first_page = page;
		cursor->page_count =
			pagemap_read(pages, page, MOST_RUN_PAGES, cursor->page_entries);
	}
	return !cursor->page_count ||
	       cursor->page_entries[page - cursor->first_page] & (PAGE_PRESENT | PAGE_SWAPPED);
}

/* Reads the slots from the next one to the end of its page, or skips them. */
static void advance(struct zgc_cursor *cursor)
{
	uint64_t address = cursor->table + cursor->next * WORD;
	uint64_t count = min64(divide_up(CACHED_PAGE_BYTES - address % CACHED_PAGE_BYTES, WORD),
			       (int64_t)(cursor->granules->count - cursor->next));

	if (!was_touched(cursor, address)) {
		cursor->next += count;
		return;
	}
	cursor->first_slot = cursor->next;
	cursor->slot_count = count;
	cursor->has_failed = !memory_read(cursor->memory, address, cursor->slots, count * WORD);
}

uint64_t zgc_granules_next(struct zgc_cursor *cursor, uint64_t *granule)
{
	while (cursor->next < cursor->granules->count && !cursor->has_failed) {
		if (cursor->next - cursor->first_slot >= cursor->slot_count) {
			advance(cursor);
			continue;
		}

		uint64_t slot = cursor->slots[cursor->next++ - cursor->first_slot];

		if (slot && slot != cursor->last_slot) {
			*granule = cursor->next - 1;
			cursor->last_slot = slot;
			return slot;
		}
	}
	return 0;
}
