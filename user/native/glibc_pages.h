/* SPDX-License-Identifier: MIT */
/* Each page of one arena: whether it is in memory, and how much of it is in free chunks. */
#pragma once

#include "user/native/glibc.h"

struct page_use {
	uint32_t free : 29; /* bytes */
	uint32_t is_readable : 1;
	uint32_t is_resident : 1; /* which the kernel's page of zeros is not */
	uint32_t is_swapped : 1;
};

struct arena_pages {
	const struct range_list *heaps;
	int page_shift;
	struct page_use **of_heap;
	struct page_use *all; /* heap after heap */
	int64_t count;
	int64_t resident; /* bytes */
	bool has_swapped;
};

/* Free the pages even when this fails. */
bool arena_pages_read(struct arena_pages *pages, const struct pagemap *pagemap,
		      const struct range_list *heaps);
void arena_pages_free(struct arena_pages *pages);

/* NULL outside the heaps. The heap's later pages follow it. */
struct page_use *arena_pages_at(const struct arena_pages *pages, uint64_t address);

/* Whether these bytes, a page at most, lie in one heap and can be read without paging them in. */
bool arena_pages_can_read(const struct arena_pages *pages, uint64_t address, uint64_t bytes);

/* Counts a chunk as free, as far as the heap in which it starts goes. */
void arena_pages_add_free(struct arena_pages *pages, struct address_range chunk);
