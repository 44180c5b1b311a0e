/* SPDX-License-Identifier: MIT */
/* Going through one of ZGC's tables that have a slot for each 2 MB of terabytes, nearly all null.
 */
#pragma once

#include "user/heap/zgc_heap.h"
#include "user/linux/pagemap.h"

struct zgc_granules {
	uint64_t count;
	struct pagemap pages;
	bool has_pagemap; /* which tells the parts of a table that were never touched */
};

struct zgc_cursor {
	const struct zgc_granules *granules;
	struct memory *memory;
	uint64_t table;
	uint64_t next;
	uint64_t last_slot;
	bool has_failed;

	uint64_t first_page;
	int64_t page_count;
	uint64_t page_entries[MOST_RUN_PAGES];

	uint64_t first_slot;
	uint64_t slot_count;
	uint64_t slots[CACHED_PAGE_BYTES / WORD];
};

void zgc_granules_open(struct zgc_granules *granules, const struct zgc_heap *heap);
void zgc_granules_close(struct zgc_granules *granules);

void zgc_granules_start(struct zgc_cursor *cursor, const struct zgc_granules *granules,
			struct memory *memory, uint64_t table, uint64_t first_granule);

/* The next slot that is neither null nor the same as the one before it; 0 at the end. */
uint64_t zgc_granules_next(struct zgc_cursor *cursor, uint64_t *granule);
