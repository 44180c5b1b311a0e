// SPDX-License-Identifier: MIT
#include "user/native/glibc_pages.h"

static bool is_resident(uint64_t entry)
{
	return (entry & (PAGE_PRESENT | PAGE_EXCLUSIVE)) == (PAGE_PRESENT | PAGE_EXCLUSIVE);
}

/* Returns how many pages are resident. `uses` may be NULL. */
static int64_t read_range(const struct pagemap *pagemap, struct address_range range,
			  struct page_use *uses)
{
	uint64_t entries[MOST_RUN_PAGES];
	uint64_t first = range.start / pagemap->page_bytes;
	int64_t count = (int64_t)(range.end / pagemap->page_bytes - first);
	int64_t resident = 0;

	for (int64_t done = 0; done < count; done += MOST_RUN_PAGES) {
		for (int64_t i = pagemap_read(pagemap, first + done, count - done, entries); i--;) {
			resident += is_resident(entries[i]);
			if (uses)
				uses[done + i] =
					(struct page_use){ 0, !!(entries[i] & PAGE_PRESENT),
							   is_resident(entries[i]),
							   !!(entries[i] & PAGE_SWAPPED) };
		}
	}
	return resident;
}

int64_t resident_bytes_of(const struct pagemap *pagemap, const struct range_list *ranges)
{
	int64_t pages = 0;

	for (size_t i = 0; i < ranges->count; i++)
		pages += read_range(pagemap, ranges->items[i], NULL);
	return pages * pagemap->page_bytes;
}

bool arena_pages_read(struct arena_pages *pages, const struct pagemap *pagemap,
		      const struct range_list *heaps)
{
	*pages = (struct arena_pages){ heaps, __builtin_ctzll(pagemap->page_bytes) };
	pages->count = range_list_bytes(heaps) >> pages->page_shift;
	pages->of_heap = calloc(heaps->count + 1, sizeof(struct page_use *));
	pages->all = known(pages->count) ? calloc(pages->count + 1, sizeof(*pages->all)) : NULL;
	if (!pages->of_heap || !pages->all)
		return false;

	struct page_use *next = pages->all;

	for (size_t i = 0; i < heaps->count; i++) {
		pages->of_heap[i] = next;
		pages->resident += read_range(pagemap, heaps->items[i], next) << pages->page_shift;
		next += (heaps->items[i].end - heaps->items[i].start) >> pages->page_shift;
	}
	for (int64_t i = 0; i < pages->count; i++)
		pages->has_swapped |= pages->all[i].is_swapped;
	return true;
}

void arena_pages_free(struct arena_pages *pages)
{
	free(pages->of_heap);
	free(pages->all);
}

static struct page_use *page_in(const struct arena_pages *pages, const struct address_range *heap,
				uint64_t address)
{
	return pages->of_heap[heap - pages->heaps->items] +
	       ((address - heap->start) >> pages->page_shift);
}

struct page_use *arena_pages_at(const struct arena_pages *pages, uint64_t address)
{
	const struct address_range *heap = range_list_find(pages->heaps, address);

	return heap ? page_in(pages, heap, address) : NULL;
}

bool arena_pages_can_read(const struct arena_pages *pages, uint64_t address, uint64_t bytes)
{
	const struct address_range *heap = range_list_find(pages->heaps, address);

	return heap && bytes <= heap->end - address && page_in(pages, heap, address)->is_readable &&
	       page_in(pages, heap, address + bytes - 1)->is_readable;
}

void arena_pages_add_free(struct arena_pages *pages, struct address_range chunk)
{
	const struct address_range *heap = range_list_find(pages->heaps, chunk.start);
	int64_t page_bytes = 1LL << pages->page_shift;

	if (!heap)
		return;

	struct page_use *page = page_in(pages, heap, chunk.start);
	int64_t end = min64((int64_t)chunk.end, (int64_t)heap->end);

	for (int64_t at = (int64_t)chunk.start; at < end; page++) {
		int64_t stop = min64((at | (page_bytes - 1)) + 1, end);

		page->free = min64(page->free + stop - at, page_bytes);
		at = stop;
	}
}
