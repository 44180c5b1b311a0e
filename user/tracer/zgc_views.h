/* SPDX-License-Identifier: MIT */
/*
 * Non-generational ZGC maps its heap once for each colour. To read a page through a view that the
 * JVM has not used for it would add a page-table entry, and count it again as resident.
 */
#pragma once

#include "user/heap/walk.h"
#include "user/heap/zgc_heap.h"
#include "user/linux/pagemap.h"

struct zgc_views {
	const struct zgc_heap *heap;
	const struct pagemap *pages;
	_Atomic uint8_t *colours; /* of each granule's view; 0 until it is chosen */
};

/* False without memory. */
bool zgc_views_open(struct zgc_views *views, const struct zgc_heap *heap,
		    const struct pagemap *pages);
void zgc_views_close(struct zgc_views *views);

/* The same place in the view that has most of its granule mapped. Any thread may call it. */
uint64_t zgc_views_choose(const struct zgc_views *views, uint64_t address);

/* For pages that have been freed. */
void zgc_views_forget(const struct zgc_views *views, const struct address_range *range);
