// SPDX-License-Identifier: MIT
#include "user/native/malloc_reader.h"

#include "user/native/allocator.h"
#include "user/native/glibc_arenas.h"
#include "user/native/glibc_mmapped.h"
#include "user/native/glibc_scan.h"

/* Of heaps and mmapped chunks. A note of each page takes a thousandth of this. */
#define MOST_MEASURED_BYTES (512 * GB)
/* Of arenas twice as large or more, dense fragmentation is sampled down to this. */
#define SCANNED_BYTES (64 * MB)
#define MOST_STRIDE 16

static bool list_ranges(struct range_list *ranges, const struct glibc *glibc)
{
	ranges->count = 0;
	for (size_t i = 0; i < glibc->arenas.count; i++)
		if (!range_list_add_all(ranges, &glibc->arenas.items[i].heaps))
			return false;
	range_list_order(ranges);
	return true;
}

static bool find_ranges(struct range_list *ranges, struct glibc *glibc,
			const struct range_list *unclaimed, int64_t mmapped_bytes)
{
	struct range_list gaps = { 0 };
	struct range_list rest = { 0 };

	glibc->is_estimate = false;
	glibc_read_arenas(glibc);

	bool is_found = glibc->arenas.count && list_ranges(ranges, glibc) &&
			range_list_subtract(&gaps, unclaimed, ranges);

	if (is_found) {
		glibc_find_mmapped(glibc, &gaps, mmapped_bytes);
		is_found = range_list_subtract(&rest, &gaps, &glibc->mmapped);
	}
	if (is_found) {
		glibc_find_unlinked_heaps(glibc, &rest);
		is_found =
			list_ranges(ranges, glibc) && range_list_add_all(ranges, &glibc->mmapped);
		range_list_order(ranges);
	}
	free(gaps.items);
	free(rest.items);
	return is_found;
}

void malloc_find(struct malloc_reader *reader, struct process *process, const struct pagemap *pages,
		 const struct address_range *unclaimed, size_t count)
{
	enum allocator allocator = reader->state.allocator;
	struct glibc *glibc = reader->glibc ?: calloc(1, sizeof(*glibc));

	reader->glibc = glibc;
	reader->state = malloc_state_unknown();
	reader->has_ranges = false;
	reader->ranges.count = 0;
	if (!glibc)
		return;
	glibc->memory = &process->memory;
	glibc->pages = pages;
	reader->state.allocator = allocator ?: allocator_identify(process, glibc);
	if (reader->state.allocator != ALLOCATOR_GLIBC)
		return;

	struct malloc_parameters parameters = glibc_read_parameters(glibc);
	const struct range_list given = { (struct address_range *)unclaimed, count };

	reader->has_ranges = find_ranges(&reader->ranges, glibc, &given, parameters.mmapped_bytes);
	if (!reader->has_ranges) {
		reader->ranges.count = 0;
		return;
	}
	reader->state.arenas = glibc->arena_count;
	reader->state.arena_limit = parameters.arena_max;
	reader->state.mmapped =
		known_or(parameters.mmapped_bytes, range_list_bytes(&glibc->mmapped));
	reader->state.is_estimate = glibc->is_estimate;
}

static void add_top(const struct glibc *glibc, const struct arena *arena, struct arena_pages *pages)
{
	const struct address_range *heap = range_list_find(&arena->heaps, arena->top);
	uint64_t size;

	if (!heap)
		return;
	/* The heaps of a main arena that is not contiguous have no known end. */
	if (arena->is_contiguous || arena->address != glibc->main_arena)
		size = heap->end - arena->top;
	else if (!glibc_read(glibc, arena->top + WORD, &size, sizeof(size)))
		return;
	arena_pages_add_free(pages,
			     (struct address_range){ arena->top, arena->top + chunk_bytes(size) });
}

/*
 * malloc_trim() merges the fastbins' chunks with their neighbours, then gives back the whole pages
 * in bins. It shrinks the top chunk only with sbrk().
 */
static int64_t trimmable_bytes(const struct arena *arena, const struct arena_pages *pages)
{
	const struct address_range *heap = range_list_find(&arena->heaps, arena->top);
	int64_t page_bytes = 1LL << pages->page_shift;
	int64_t count = 0;

	for (int64_t i = 0; i < pages->count; i++)
		count += pages->all[i].is_resident && pages->all[i].free == page_bytes;
	if (heap && !arena->is_contiguous) {
		const struct page_use *first = arena_pages_at(pages, heap->start);

		for (const struct page_use *page = arena_pages_at(pages, heap->end - 1);
		     page > first && page->free == page_bytes; page--)
			count -= page->is_resident;
	}
	return count * page_bytes;
}

/* Adds an arena to the totals. Returns its free resident bytes, or UNKNOWN. */
static int64_t measure_arena(struct malloc_state *state, struct glibc *glibc, struct arena *arena,
			     int stride)
{
	struct arena_pages pages;
	int64_t heap_bytes = range_list_bytes(&arena->heaps);
	int64_t free_bytes = UNKNOWN;
	int64_t retained = 0;

	if (arena_pages_read(&pages, glibc->pages, &arena->heaps)) {
		int64_t expected = glibc_sample_heaps(glibc, arena, &pages);
		struct unwalked unwalked = glibc_walk_lists(glibc, arena, &pages, expected);

		if (unwalked.has_bins || unwalked.fastbins)
			state->is_estimate |=
				!glibc_scan_heaps(glibc, arena, &pages, unwalked, stride);
		state->is_estimate |= unwalked.is_torn;
		add_top(glibc, arena, &pages);
		free_bytes = 0;
		for (int64_t i = 0; i < pages.count; i++) {
			retained += pages.all[i].free;
			free_bytes += pages.all[i].is_resident ? pages.all[i].free : 0;
		}
		state->used += pages.resident - free_bytes;
		state->free += free_bytes;
		state->allocated += max64((arena->system_bytes ?: heap_bytes) - retained, 0);
		state->retained += retained;
		state->trimmable += trimmable_bytes(arena, &pages);
	}
	arena_pages_free(&pages);
	return free_bytes;
}

static int64_t resident_bytes(const struct pagemap *pages, const struct range_list *ranges)
{
	struct page_count count = page_count_begin(0, true);

	for (size_t i = 0; i < ranges->count; i++)
		page_count_add(&count, pages, ranges->items[i].start / pages->page_bytes,
			       ranges->items[i].end / pages->page_bytes);
	return page_count_total(&count) * pages->page_bytes;
}

/* Keeps the largest of the values and a new one. Returns the one that it drops. */
static int64_t keep_largest(int64_t values[FEW_ARENAS], int64_t value)
{
	for (int i = 0; i < FEW_ARENAS; i++) {
		int64_t smaller = min64(values[i], value);

		values[i] = max64(values[i], value);
		value = smaller;
	}
	return value;
}

void malloc_measure(struct malloc_reader *reader, struct process *process,
		    const struct pagemap *pages)
{
	struct malloc_state state = reader->state;
	struct glibc *glibc = reader->glibc;
	int64_t largest[FEW_ARENAS] = { 0 };

	if (!reader->has_ranges)
		return;
	glibc->memory = &process->memory;
	glibc->pages = pages;

	int64_t mmapped = range_list_bytes(&glibc->mmapped);
	int64_t in_arenas = range_list_bytes(&reader->ranges) - mmapped;
	int stride = (int)min64(max64(in_arenas / SCANNED_BYTES, 1), MOST_STRIDE);
	int64_t room = MOST_MEASURED_BYTES - mmapped;

	if (in_arenas < 0 || in_arenas > room)
		return;
	state.used = resident_bytes(pages, &glibc->mmapped);
	state.allocated = state.mmapped;
	state.free = state.retained = state.trimmable = state.in_extra_arenas = 0;
	for (size_t i = 0; i < glibc->arenas.count; i++) {
		struct arena *arena = &glibc->arenas.items[i];

		glibc_refresh_arena(glibc, arena);
		room -= known_or(range_list_bytes(&arena->heaps), PLAUSIBLE_MAX);

		int64_t free_bytes =
			room < 0 ? UNKNOWN : measure_arena(&state, glibc, arena, stride);

		if (!known(free_bytes))
			return;
		state.in_extra_arenas += keep_largest(largest, free_bytes);
	}
	if (!process_ended(process))
		reader->state = state;
}

void malloc_reader_free(struct malloc_reader *reader)
{
	if (reader->glibc) {
		glibc_free_arenas(reader->glibc);
		free(reader->glibc->arenas.items);
		free(reader->glibc->mmapped.items);
	}
	free(reader->glibc);
	free(reader->ranges.items);
	*reader = (struct malloc_reader){ 0 };
}
