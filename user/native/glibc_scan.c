// SPDX-License-Identifier: MIT
#include "user/native/glibc_scan.h"

#include <string.h>

#define WINDOW_BYTES (128 * KB)
#define LEAST_PAGE_BYTES (4 * KB)
/* A window with this many free chunks may stand for its neighbours. */
#define DENSE_CHUNKS 16
/* For each window, of single words outside it. */
#define MOST_READS 32
#define SAMPLED_WINDOWS 8
#define LEAST_SAMPLED_BYTES (32 * MB)

/* The free chunks that start in a window. */
struct window {
	uint64_t start;
	uint64_t end; /* or where its last chunk ends, if that is later */
	size_t count;
	struct address_range chunks[WINDOW_BYTES / LEAST_CHUNK_BYTES];
};

struct scan {
	const struct glibc *glibc;
	const struct arena *arena;
	struct arena_pages *pages;
	struct unwalked unwalked;
	bool is_exact;

	struct address_range heap;
	struct address_range copied;
	int reads;
	uint64_t words[WINDOW_BYTES / WORD + 2]; /* and the links of a chunk at the very end */
	struct window windows[2];
};

/* Pages that are not in memory read as zeros. */
static void copy_window(struct scan *scan, uint64_t start)
{
	struct iovec local[WINDOW_BYTES / LEAST_PAGE_BYTES + 1];
	struct iovec remote[COUNT(local)];
	const struct page_use *page = arena_pages_at(scan->pages, start);
	uint64_t page_bytes = 1ULL << scan->pages->page_shift;
	uint64_t end = min64((int64_t)(start + sizeof(scan->words)), (int64_t)scan->heap.end);
	size_t count = 0;

	for (uint64_t at = start, bytes; at < end; at += bytes, page++) {
		char *to = (char *)scan->words + (at - start);

		bytes = min64((int64_t)(page_bytes - at % page_bytes), (int64_t)(end - at));
		if (!page->is_readable) {
			memset(to, 0, bytes);
		} else if (count && page[-1].is_readable) {
			local[count - 1].iov_len += bytes;
			remote[count - 1].iov_len += bytes;
		} else {
			local[count] = (struct iovec){ to, bytes };
			remote[count++] = (struct iovec){ (void *)at, bytes };
		}
	}
	memory_read_pieces(scan->glibc->memory, local, remote, count);
	while (count--) {
		if (local[count].iov_len)
			continue;
		memset(local[count].iov_base, 0, remote[count].iov_len);
		scan->is_exact = false;
	}
	scan->copied = (struct address_range){ start, end };
	scan->reads = 0;
}

static bool read_header(struct scan *scan, uint64_t address, uint64_t header[2])
{
	if (address >= scan->copied.start && address <= scan->copied.end - CHUNK_HEADER_BYTES)
		return memcpy(header, &scan->words[(address - scan->copied.start) / WORD],
			      CHUNK_HEADER_BYTES);
	if (!arena_pages_can_read(scan->pages, address, CHUNK_HEADER_BYTES))
		return false;
	scan->is_exact &= scan->reads < MOST_READS;
	return scan->reads++ < MOST_READS &&
	       memory_read(scan->glibc->memory, address, header, CHUNK_HEADER_BYTES);
}

static bool is_in_heaps(const struct scan *scan, uint64_t link)
{
	return !(link % CHUNK_ALIGNMENT) &&
	       (link - scan->heap.start < scan->heap.end - scan->heap.start ||
		range_list_find(scan->pages->heaps, link));
}

static bool is_bin_link(const struct scan *scan, uint64_t link)
{
	uint64_t fields = scan->arena->address + scan->glibc->top_offset;

	/* With heaps missing, a link may lead anywhere. */
	if (!scan->glibc->has_all_heaps)
		return link && !(link % WORD) && known(plausible(link));
	return is_in_heaps(scan, link) || link - fields < sizeof(struct arena_fields);
}

/*
 * The header that follows a chunk in a bin repeats its size, and has PREV_INUSE clear. Whatever
 * takes the chunk out of its bin changes one of the two headers, so stale ones do not match.
 */
static bool is_in_bin(struct scan *scan, uint64_t address, const struct chunk *chunk)
{
	uint64_t bytes = chunk_bytes(chunk->size);
	uint64_t next[2];

	return chunk->size & PREV_INUSE && is_bin_link(scan, chunk->forward) &&
	       is_bin_link(scan, chunk->back) && read_header(scan, address + bytes, next) &&
	       next[0] == bytes && next[1] >= CHUNK_HEADER_BYTES &&
	       !(next[1] & (PREV_INUSE | IS_MMAPPED));
}

/* A chunk in a fastbin looks in use, but for its link. That may be stale, so this is a guess. */
static bool is_in_fastbin(struct scan *scan, uint64_t address, const struct chunk *chunk)
{
	uint64_t fastbin = fastbin_of(chunk_bytes(chunk->size));

	return fastbin < FASTBINS && scan->unwalked.fastbins >> fastbin & 1 &&
	       is_in_heaps(scan, fast_link(address, chunk, scan->glibc->has_safe_linking));
}

/* Without safe linking, a program's own list looks alike, but its links do not lead to headers. */
static bool links_to_its_like(struct scan *scan, uint64_t address, const struct chunk *chunk)
{
	uint64_t next[2];

	return read_header(scan, fast_link(address, chunk, scan->glibc->has_safe_linking), next) &&
	       chunk_bytes(next[1]) == chunk_bytes(chunk->size);
}

static void scan_window(struct scan *scan, uint64_t start, struct window *window)
{
	uint64_t last = min64((int64_t)start + WINDOW_BYTES - CHUNK_ALIGNMENT,
			      (int64_t)scan->heap.end - LEAST_CHUNK_BYTES);
	bool has_fast_chunks = false;
	uint64_t at = start;

	copy_window(scan, start);
	window->count = 0;
	while (at <= last) {
		const struct chunk *chunk = (const struct chunk *)&scan->words[(at - start) / WORD];
		uint64_t bytes = chunk_bytes(chunk->size);
		bool is_free = false;

		if (!(chunk->size & (CHUNK_ALIGNMENT / 2 | IS_MMAPPED)) &&
		    bytes >= LEAST_CHUNK_BYTES && bytes < scan->heap.end - at) {
			is_free = scan->unwalked.has_bins && is_in_bin(scan, at, chunk);
			/* After one link has been checked, the window's others are believed. */
			if (!is_free && is_in_fastbin(scan, at, chunk))
				is_free = has_fast_chunks =
					has_fast_chunks || links_to_its_like(scan, at, chunk);
		}
		if (is_free)
			window->chunks[window->count++] = (struct address_range){ at, at + bytes };
		at += is_free ? bytes : CHUNK_ALIGNMENT;
	}
	window->start = start;
	window->end = max64((int64_t)at, (int64_t)start + WINDOW_BYTES);
}

static bool is_dense(const struct window *window)
{
	return window->count >= DENSE_CHUNKS && window->end - window->start < 2 * WINDOW_BYTES;
}

/* Counts a window's chunks as if it began at `start`. */
static void add_chunks(struct scan *scan, const struct window *window, uint64_t start)
{
	uint64_t shift = start - window->start;

	for (size_t i = 0; i < window->count; i++)
		arena_pages_add_free(scan->pages,
				     (struct address_range){ window->chunks[i].start + shift,
							     window->chunks[i].end + shift });
}

/* What lies between two dense windows is taken to be like the first. All else is read. */
static void scan_heap(struct scan *scan, int stride)
{
	struct window *window = &scan->windows[0];
	struct window *ahead = &scan->windows[1];
	uint64_t read_until = 0;

	scan_window(scan, scan->heap.start, window);
	for (;;) {
		struct window *done = window;
		uint64_t span = done->end - done->start;
		uint64_t next = done->start + stride * span;

		if (stride > 1 && is_dense(done) && done->start >= read_until &&
		    next + WINDOW_BYTES <= scan->heap.end) {
			scan_window(scan, next, ahead);
			if (is_dense(ahead)) {
				for (uint64_t at = done->start; at < next; at += span)
					add_chunks(scan, done, at);
				scan->is_exact = false;
				window = ahead;
				ahead = done;
				continue;
			}
			read_until = next;
		}
		add_chunks(scan, done, done->start);
		if (done->end >= scan->heap.end)
			return;
		scan_window(scan, done->end, window);
	}
}

static struct scan *scan_new(const struct glibc *glibc, const struct arena *arena,
			     struct arena_pages *pages, struct unwalked unwalked)
{
	struct scan *scan = calloc(1, sizeof(*scan));

	if (!scan)
		return NULL;
	scan->glibc = glibc;
	scan->arena = arena;
	scan->pages = pages;
	scan->unwalked = unwalked;
	scan->is_exact = !unwalked.fastbins && !pages->has_swapped;
	return scan;
}

int64_t glibc_sample_heaps(const struct glibc *glibc, const struct arena *arena,
			   struct arena_pages *pages)
{
	const struct unwalked all = { true, glibc->has_fastbins ? ~0U : 0 };
	struct scan *scan =
		pages->resident < LEAST_SAMPLED_BYTES ? NULL : scan_new(glibc, arena, pages, all);
	uint64_t period = pages->count / SAMPLED_WINDOWS << pages->page_shift;
	uint64_t offset = 0;
	int64_t chunks = 0;

	for (size_t i = 0; scan && i < pages->heaps->count; i++) {
		scan->heap = pages->heaps->items[i];
		for (; offset < scan->heap.end - scan->heap.start; offset += period) {
			scan_window(scan, scan->heap.start + offset, &scan->windows[0]);
			chunks += (int64_t)scan->windows[0].count;
		}
		offset -= scan->heap.end - scan->heap.start;
	}
	free(scan);
	return chunks * (int64_t)(period / WINDOW_BYTES);
}

bool glibc_scan_heaps(const struct glibc *glibc, const struct arena *arena,
		      struct arena_pages *pages, struct unwalked unwalked, int stride)
{
	struct scan *scan = scan_new(glibc, arena, pages, unwalked);

	if (!scan)
		return false;
	for (size_t i = 0; i < pages->heaps->count; i++) {
		scan->heap = pages->heaps->items[i];
		scan_heap(scan, stride);
	}

	bool is_exact = scan->is_exact;

	free(scan);
	return is_exact;
}
