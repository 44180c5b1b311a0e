// SPDX-License-Identifier: MIT
#include "user/native/glibc_arenas.h"

/* glibc allows 8 for each processor, unless it is told otherwise. */
#define MOST_ARENAS 16384
#define MOST_HEAP_READS (8 * MOST_ARENAS)
#define MOST_SEARCHED_PAGES (1 << 20)
#define TRIES 4

/* A heap is aligned to its largest size: this, or four huge pages. */
#define USUAL_HEAP_BYTES (64 * MB)
#define LEAST_HEAP_BYTES (8 * MB)
#define MOST_HEAP_BYTES (64 * GB)

struct heap_info {
	uint64_t arena;
	uint64_t previous;
	uint64_t size;
};

static bool read_heap_info(struct glibc *glibc, uint64_t address, uint64_t alignment,
			   struct heap_info *info)
{
	return glibc->heap_reads++ < MOST_HEAP_READS && !(address % alignment) &&
	       glibc_read(glibc, address, info, sizeof(*info)) && info->size &&
	       info->size <= alignment && !(info->size % glibc->pages->page_bytes);
}

/* From the heap that holds the top chunk, back to the one that holds the arena. */
static bool follow_heaps(struct glibc *glibc, struct arena *arena, uint64_t alignment)
{
	struct heap_info info;
	int64_t bytes = 0;

	arena->heaps.count = 0;
	for (uint64_t at = arena->top - arena->top % alignment; at; at = info.previous) {
		if (!read_heap_info(glibc, at, alignment, &info) || info.arena != arena->address ||
		    bytes >= arena->system_bytes ||
		    !range_list_add(&arena->heaps, at, at + info.size))
			break;
		bytes += (int64_t)info.size;
	}
	range_list_order(&arena->heaps);
	return range_list_bytes(&arena->heaps) == arena->system_bytes &&
	       range_list_find(&arena->heaps, arena->top);
}

static bool read_secondary_heaps(struct glibc *glibc, struct arena *arena)
{
	if (glibc->heap_alignment)
		return follow_heaps(glibc, arena, glibc->heap_alignment);
	if (follow_heaps(glibc, arena, USUAL_HEAP_BYTES))
		glibc->heap_alignment = USUAL_HEAP_BYTES;
	for (uint64_t size = LEAST_HEAP_BYTES; !glibc->heap_alignment && size <= MOST_HEAP_BYTES;
	     size *= 2)
		if (follow_heaps(glibc, arena, size))
			glibc->heap_alignment = size;
	return glibc->heap_alignment;
}

static bool read_main_heap(struct glibc *glibc, struct arena *arena)
{
	uint64_t start = glibc->main_start;
	uint64_t end = start + arena->system_bytes;

	arena->heaps.count = 0;
	return arena->is_contiguous && start && arena->top - start < end - start &&
	       !((start | end) % glibc->pages->page_bytes) &&
	       range_list_add(&arena->heaps, start, end);
}

/* The arena's address stays 0 if it cannot be read. Returns whether its heaps add up. */
static bool read_with_heaps(struct glibc *glibc, uint64_t address, struct arena *arena)
{
	for (int i = 0; i < TRIES && glibc_read_arena(glibc, address, arena); i++)
		if (address == glibc->main_arena ? read_main_heap(glibc, arena)
						 : read_secondary_heaps(glibc, arena))
			return true;
	return false;
}

void glibc_free_arenas(struct glibc *glibc)
{
	while (glibc->arenas.count)
		free(glibc->arenas.items[--glibc->arenas.count].heaps.items);
}

static bool is_read(const struct glibc *glibc, uint64_t address)
{
	for (size_t i = 0; i < glibc->arenas.count; i++)
		if (glibc->arenas.items[i].address == address)
			return true;
	return false;
}

void glibc_read_arenas(struct glibc *glibc)
{
	uint64_t address = glibc->main_arena;

	glibc_free_arenas(glibc);
	glibc->heap_reads = 0;
	glibc->has_all_heaps = true;
	while (glibc->arenas.count < MOST_ARENAS && !is_read(glibc, address)) {
		struct arena arena = { 0 };

		if (!read_with_heaps(glibc, address, &arena) && address != glibc->main_arena)
			glibc->has_all_heaps = false;
		if (!arena.address || !ARRAY_PUSH(&glibc->arenas, arena)) {
			free(arena.heaps.items);
			break;
		}
		address = arena.next;
	}
	glibc->arena_count = glibc->arenas.count && address == glibc->main_arena
				     ? (int64_t)glibc->arenas.count
				     : UNKNOWN;
	glibc->has_all_heaps &= known(glibc->arena_count);
}

void glibc_refresh_arena(struct glibc *glibc, struct arena *arena)
{
	struct arena fresh = { 0 };

	if (arena->address && read_with_heaps(glibc, arena->address, &fresh)) {
		free(arena->heaps.items);
		*arena = fresh;
		return;
	}
	arena->top = fresh.top;
	free(fresh.heaps.items);
}

static bool is_heap_of_an_arena(struct glibc *glibc, uint64_t address, uint64_t alignment)
{
	struct heap_info info;

	/* An arena follows the header of its first heap. */
	return read_heap_info(glibc, address, alignment, &info) && info.arena > alignment &&
	       info.arena % alignment && info.arena % alignment <= 2 * sizeof(info) + 2 * WORD;
}

static void find_secondary_heaps(struct glibc *glibc, const struct range_list *gaps)
{
	int64_t alignment = (int64_t)glibc->heap_alignment ?: USUAL_HEAP_BYTES;
	struct arena unknown = { 0 };

	for (size_t i = 0; i < gaps->count; i++) {
		int64_t end = plausible(gaps->items[i].end);

		for (int64_t at = round_up(plausible(gaps->items[i].start), alignment);
		     at < end && glibc->heap_reads < MOST_HEAP_READS; at += alignment)
			if (is_heap_of_an_arena(glibc, at, alignment) ||
			    pagemap_has_swapped(glibc->pages, at, 1))
				range_list_add(&unknown.heaps, at, min64(at + alignment, end));
	}
	if (!unknown.heaps.count || !ARRAY_PUSH(&glibc->arenas, unknown))
		free(unknown.heaps.items);
}

/* The first chunk of a piece has nothing before it, and is followed by another header. */
static bool is_first_chunk(struct glibc *glibc, uint64_t address, const uint64_t header[2],
			   uint64_t limit)
{
	uint64_t bytes = chunk_bytes(header[1]);
	uint64_t next;

	return !header[0] && header[1] % CHUNK_ALIGNMENT == PREV_INUSE &&
	       bytes >= LEAST_CHUNK_BYTES && bytes < limit - address &&
	       glibc->heap_reads++ < MOST_HEAP_READS &&
	       glibc_read(glibc, address + bytes + WORD, &next, sizeof(next)) &&
	       next % CHUNK_ALIGNMENT <= PREV_INUSE && next >= CHUNK_HEADER_BYTES &&
	       chunk_bytes(next) <= limit - address - bytes;
}

/* Pages after the first come out of the budget. Returns 0 if there is none. */
static uint64_t find_first_chunk(struct glibc *glibc, struct address_range gap, int64_t *budget)
{
	int64_t page_bytes = glibc->pages->page_bytes;
	struct page_starts starts;

	for (int64_t run = 1; gap.start<gap.end && * budget> 0; run = MOST_RUN_PAGES) {
		run = min64(run, divide_up(plausible(gap.end - gap.start), page_bytes));
		*budget -= max64(run, 1);
		glibc_read_page_starts(glibc, gap.start, run, &starts);
		for (int64_t i = 0; i < starts.count; i++)
			if (is_first_chunk(glibc, starts.addresses[i], starts.words[i], gap.end))
				return starts.addresses[i];
		gap.start += run * page_bytes;
	}
	return 0;
}

/*
 * In place of sbrk(), the main arena maps pieces without a header, and keeps no list of them.
 * Each is taken to reach from its first chunk to the end of the gap.
 */
static void find_main_heaps(struct glibc *glibc, struct arena *arena, const struct range_list *gaps)
{
	const struct address_range *with_top = range_list_find(gaps, arena->top);
	int64_t budget = MOST_SEARCHED_PAGES;

	for (const struct address_range *gap = gaps->items; gap < gaps->items + gaps->count;
	     gap++) {
		uint64_t start = find_first_chunk(glibc, *gap, &budget);

		if (start || gap == with_top)
			range_list_add(&arena->heaps, start ?: gap->start, gap->end);
	}
	glibc->is_estimate |= range_list_bytes(&arena->heaps) != arena->system_bytes;
}

void glibc_find_unlinked_heaps(struct glibc *glibc, const struct range_list *gaps)
{
	if (gaps->count && glibc->arenas.count && !glibc->arenas.items[0].heaps.count)
		find_main_heaps(glibc, &glibc->arenas.items[0], gaps);
	if (!glibc->has_all_heaps) {
		glibc->is_estimate = true;
		find_secondary_heaps(glibc, gaps);
	}
}
