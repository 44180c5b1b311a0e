// SPDX-License-Identifier: MIT
#include "user/tracer/zgc_views.h"

#define GRANULE_BYTES (1LL << ZGC_GRANULE_SHIFT)
/* As multiples of the first bit above the offset. The marked views are 1 and 2. */
#define REMAPPED 4

bool zgc_views_open(struct zgc_views *views, const struct zgc_heap *heap,
		    const struct pagemap *pages)
{
	*views = (struct zgc_views){ heap, pages, calloc(heap->granules, sizeof(*views->colours)) };
	return views->colours;
}

void zgc_views_close(struct zgc_views *views)
{
	free(views->colours);
}

static int64_t count_present(const struct pagemap *pages, uint64_t start)
{
	uint64_t entries[MOST_RUN_PAGES];
	int64_t present = 0;

	for (int64_t i = pagemap_read(pages, start / pages->page_bytes,
				      GRANULE_BYTES / pages->page_bytes, entries);
	     i--;)
		present += !!(entries[i] & PAGE_PRESENT);
	return present;
}

static uint8_t best_colour(const struct zgc_views *views, uint64_t granule)
{
	uint64_t view_bytes = views->heap->pointers.offset_mask + 1;
	uint8_t best = REMAPPED;
	int64_t most = 0;

	for (uint8_t colour = REMAPPED; colour && most * views->pages->page_bytes < GRANULE_BYTES;
	     colour /= 2) {
		int64_t present =
			count_present(views->pages, colour * view_bytes + granule * GRANULE_BYTES);

		best = present > most ? colour : best;
		most = max64(most, present);
	}
	return best;
}

uint64_t zgc_views_choose(const struct zgc_views *views, uint64_t address)
{
	const struct zgc_pointers *pointers = &views->heap->pointers;
	uint64_t offset = address & pointers->offset_mask;
	uint64_t granule = offset >> ZGC_GRANULE_SHIFT;
	uint8_t colour = views->colours[granule];

	if (!colour)
		views->colours[granule] = colour = best_colour(views, granule);
	return colour * (pointers->offset_mask + 1) + offset;
}

void zgc_views_forget(const struct zgc_views *views, const struct address_range *range)
{
	for (uint64_t at = range->start; at < range->end; at += GRANULE_BYTES)
		views->colours[(at & views->heap->pointers.offset_mask) >> ZGC_GRANULE_SHIFT] = 0;
}
