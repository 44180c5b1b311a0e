// SPDX-License-Identifier: MIT
#include "user/native/glibc_pages.h"

static void read_heap(const struct pagemap *pagemap, struct address_range heap,
		      struct page_use *uses)
{
	uint64_t entries[MOST_RUN_PAGES];
	uint64_t first = heap.start / pagemap->page_bytes;
	int64_t count = (int64_t)(heap.end / pagemap->page_bytes - first);

	for (int64_t done = 0; done < count; done += MOST_RUN_PAGES)
		for (int64_t i = pagemap_read(pagemap, first + done, count - done, entries); i--;)
			uses[done + i] = (struct page_use){
				.is_readable = !!(entries[i] & PAGE_PRESENT),
				.is_resident =
					entries[i] & PAGE_PRESENT && entries[i] & PAGE_EXCLUSIVE,
				.is_swapped = !!(entries[i] & PAGE_SWAPPED),
			};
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
		read_heap(pagemap, heaps->items[i], next);
		next += (heaps->items[i].end - heaps->items[i].start) >> pages->page_shift;
	}
	for (int64_t i = 0; i < pages->count; i++) {
		pages->resident += pages->all[i].is_resident * pagemap->page_bytes;
		pages->has_swapped |= pages->all[i].is_swapped;
	}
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
