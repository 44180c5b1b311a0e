/* SPDX-License-Identifier: MIT */
/*
 * A process's mappings, and which of their pages are in memory. Unlike smaps, which walks a whole
 * mapping under the process's mmap lock, this holds the lock for a few microseconds at a time.
 */
#pragma once

#include "model/array.h"
#include "user/linux/process.h"

/* Bits of a pagemap entry. */
#define PAGE_PRESENT (1ULL << 63)
#define PAGE_SWAPPED (1ULL << 62)
#define PAGE_FILE (1ULL << 61) /* or shared memory */
#define PAGE_EXCLUSIVE (1ULL << 56)

#define MOST_RUN_PAGES 512
/* Of more pages than this, a page_count reads evenly spaced runs. */
#define MOST_PAGES_READ (256 * KB)

/* In pages. */
struct area {
	uint64_t first;
	uint64_t end;
	uint64_t file_offset;
	bool is_shared;
	bool is_zgc_heap;
};

struct pagemap {
	int pagemap;
	int64_t page_bytes;
	ARRAY(struct area) areas; /* the writable mappings */
};

/* Close it even when this fails. */
bool pagemap_open(struct pagemap *pages, const struct process *process);
/* The same, without the areas. */
bool pagemap_open_entries(struct pagemap *pages, const struct process *process);
void pagemap_close(struct pagemap *pages);

/* Reads up to MOST_RUN_PAGES entries, and returns how many. */
int64_t pagemap_read(const struct pagemap *pages, uint64_t first, int64_t count, uint64_t *entries);

/* Whether reading these bytes would page something in from swap. */
bool pagemap_has_swapped(const struct pagemap *pages, uint64_t address, size_t bytes);

/* Counts resident pages by systematic sampling, over ranges that are laid end to end. */
struct page_count {
	bool only_anonymous;
	int64_t stride;
	int64_t passed;
	int64_t present;
};

/* `mapped` is how many pages will be added; with 0, every one is read. */
struct page_count page_count_begin(int64_t mapped, bool only_anonymous);
void page_count_add(struct page_count *count, const struct pagemap *pages, uint64_t first,
		    uint64_t end);
int64_t page_count_total(const struct page_count *count);
