// SPDX-License-Identifier: MIT
#include "user/native/glibc_mmapped.h"

/* Of one search: pages whose state is asked for, and pages whose first bytes are read. */
#define MOST_PAGES (16 << 20)
#define MOST_READS (1 << 20)
/* The next header is often near, so runs of pages start short. */
#define FIRST_RUN_PAGES 8

/* Since 2.43, in the header's first word. */
#define IS_HUGE_PAGES 1

struct search {
	struct glibc *glibc;
	struct range_list found;
	int64_t missing;
	int64_t pages;
	int64_t reads;
};

/* Adds the chunk that has this header, if it is one. Returns its end, or 0. */
static uint64_t take_chunk(struct search *search, uint64_t address, uint64_t limit,
			   const uint64_t header[2])
{
	uint64_t page_bytes = search->glibc->pages->page_bytes;
	uint64_t bytes = chunk_bytes(header[1]);

	/* Since 2.43, the size leaves out the header. */
	if (bytes % page_bytes)
		bytes += CHUNK_HEADER_BYTES;
	if (header[0] > IS_HUGE_PAGES || (header[1] & CHUNK_FLAGS) != IS_MMAPPED || !bytes ||
	    bytes % page_bytes || bytes > limit - address ||
	    !range_list_add(&search->found, address, address + bytes))
		return 0;
	search->missing -= (int64_t)bytes;
	return address + bytes;
}

/* The kernel merges neighbouring mappings, so one chunk often starts where another ends. */
static uint64_t take_neighbours(struct search *search, uint64_t at, uint64_t limit)
{
	uint64_t header[2];

	while (at < limit && search->reads++ < MOST_READS &&
	       glibc_read(search->glibc, at, header, sizeof(header))) {
		uint64_t end = take_chunk(search, at, limit, header);

		if (!end)
			break;
		at = end;
	}
	return at;
}

/* At the start of a gap, and where the last reading had chunks. */
static void look_at_likely_pages(struct search *search, struct address_range gap)
{
	for (uint64_t at = gap.start; at < gap.end;) {
		at = take_neighbours(search, at, gap.end);

		const struct range_list *earlier = &search->glibc->mmapped;
		const struct address_range *next = range_list_from(earlier, at);

		if (next && next->start <= at)
			next = range_list_from(earlier, next->end);
		at = next ? next->start : gap.end;
	}
}

/* Returns where the first chunk that starts in a run of pages ends, or 0. */
static uint64_t look_at_run(struct search *search, uint64_t start, int64_t count, uint64_t limit)
{
	struct page_starts starts;
	uint64_t end = 0;

	glibc_read_page_starts(search->glibc, start, count, &starts);
	search->pages += count;
	search->reads += starts.count;
	for (int64_t i = 0; i < starts.count && !end; i++)
		end = take_chunk(search, starts.addresses[i], limit, starts.words[i]);
	return end;
}

static void look_at_every_page(struct search *search, struct address_range gap)
{
	uint64_t page_bytes = search->glibc->pages->page_bytes;
	int64_t run = FIRST_RUN_PAGES;

	for (uint64_t at = gap.start; at + page_bytes <= gap.end && search->missing > 0 &&
				      search->pages < MOST_PAGES && search->reads < MOST_READS;) {
		int64_t count = min64(run, (int64_t)((gap.end - at) / page_bytes));
		uint64_t end = look_at_run(search, at, count, gap.end);

		at = end ? take_neighbours(search, end, gap.end) : at + count * page_bytes;
		run = end ? FIRST_RUN_PAGES : min64(2 * run, MOST_RUN_PAGES);
	}
}

static bool lie_in(const struct range_list *chunks, const struct range_list *gaps)
{
	for (size_t i = 0; i < chunks->count; i++) {
		const struct address_range *gap = range_list_find(gaps, chunks->items[i].start);

		if (!gap || gap->end < chunks->items[i].end)
			return false;
	}
	return true;
}

void glibc_find_mmapped(struct glibc *glibc, const struct range_list *gaps, int64_t expected)
{
	struct search search = { glibc, .missing = known_or(expected, PLAUSIBLE_MAX) };
	struct range_list rest = { 0 };

	if (range_list_bytes(&glibc->mmapped) == expected && lie_in(&glibc->mmapped, gaps))
		return;
	for (size_t i = 0; i < gaps->count && search.missing > 0; i++)
		look_at_likely_pages(&search, gaps->items[i]);
	/* What the last whole search could not find, another would not. */
	if (search.missing > 0 && (search.missing != glibc->mmapped_missing || !known(expected)) &&
	    range_list_subtract(&rest, gaps, &search.found))
		for (size_t i = 0; i < rest.count; i++)
			look_at_every_page(&search, rest.items[i]);
	free(rest.items);
	free(glibc->mmapped.items);
	range_list_order(&search.found);
	glibc->mmapped = search.found;
	glibc->mmapped_missing = known(expected) ? search.missing : 0;
	glibc->is_estimate |= search.missing != 0;
}
