/* SPDX-License-Identifier: MIT */
/* The memory of a process with two arenas and an mmapped chunk, as each glibc would lay it out. */
#pragma once

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "user/native/glibc.h"
#include "user/native/malloc_reader.h"

#define PAGE (4 * KB)
/* In the order of their addresses, each of PIECE_BYTES. */
#define PIECE_BYTES (8 * PAGE)
#define SECONDARY_HEAP (2 * GB)
#define MAIN_HEAP (SECONDARY_HEAP + PIECE_BYTES)
#define OTHER_MAPPING (MAIN_HEAP + PIECE_BYTES)
#define MMAPPED_CHUNK (OTHER_MAPPING + PIECE_BYTES)
#define LIBC_DATA (MMAPPED_CHUNK + PIECE_BYTES)
#define GLIBC_BYTES (5 * PIECE_BYTES)

#define MAIN_ARENA (LIBC_DATA + PAGE - 320)
#define MALLOC_PARAMETERS (LIBC_DATA + 640)

/* Each heap has a chunk in a bin, three in a fastbin where there is one, and its top. */
#define BINNED_AT (PAGE + 256)
#define BINNED_BYTES (3 * PAGE)
#define FAST_AT (5 * PAGE)
#define FAST_BYTES 48
#define FAST_CHUNKS 3
#define TOP_AT (6 * PAGE - 64)

struct glibc_release {
	int top_offset;
	bool has_attached_threads;
	bool has_safe_linking;
	int heap_info_bytes;
	int mmapped_mem_offset;
	int sbrk_base_offset;
};

static const struct glibc_release glibc_releases[] = {
	{ 88, false, false, 32, 56, 80 }, /* 2.17 */
	{ 88, true, false, 32, 56, 80 },  /* 2.23 */
	{ 96, true, false, 32, 56, 72 },  /* 2.28 */
	{ 96, true, true, 32, 56, 72 },	  /* 2.34 */
	{ 96, true, true, 48, 80, 96 },	  /* 2.36 */
	{ 8, true, false, 48, 88, 104 },  /* 2.43 */
};

struct mock_glibc {
	struct process process;
	struct pagemap pages;
	const struct glibc_release *release;
	uint64_t swapped; /* a page that must not be read */
	uint64_t words[GLIBC_BYTES / WORD];
};

static inline uint64_t *word_at(struct mock_glibc *mock, uint64_t address)
{
	return &mock->words[(address - SECONDARY_HEAP) / WORD];
}

/* Aborts on a read that would page something in. */
static inline ssize_t mock_glibc_readv(const struct memory *memory, const struct iovec *local,
				       const struct iovec *remote, size_t count)
{
	const struct mock_glibc *mock = (const struct mock_glibc *)memory;
	ssize_t done = 0;

	for (size_t i = 0; i < count; i++) {
		uint64_t start = (uint64_t)remote[i].iov_base;
		uint64_t end = start + remote[i].iov_len;

		if (start < SECONDARY_HEAP || end > SECONDARY_HEAP + GLIBC_BYTES ||
		    (start < mock->swapped + PAGE && end > mock->swapped))
			abort();
		memcpy(local[i].iov_base, (const char *)mock->words + (start - SECONDARY_HEAP),
		       end - start);
		done += (ssize_t)(end - start);
	}
	return done;
}

static inline void mock_glibc_set_page(struct mock_glibc *mock, uint64_t address, uint64_t entry)
{
	if (pwrite(mock->pages.pagemap, &entry, WORD, (off_t)(address / PAGE * WORD)) != WORD)
		abort();
	if (entry & PAGE_SWAPPED)
		mock->swapped = address - address % PAGE;
}

static inline void mock_glibc_add_arena(struct mock_glibc *mock, uint64_t arena, uint64_t heap,
					uint64_t next)
{
	const struct glibc_release *release = mock->release;
	uint64_t top = arena + release->top_offset;
	uint64_t *chunk = word_at(mock, heap + BINNED_AT);
	uint64_t link = 0;

	*word_at(mock, arena) = arena == MAIN_ARENA ? 0 : 2ULL << 32;
	*word_at(mock, top) = heap + TOP_AT;
	*word_at(mock, heap + TOP_AT + 8) = (PIECE_BYTES - TOP_AT) | 1;
	for (uint64_t bin = top; bin < top + 127ULL * 16; bin += 16)
		*word_at(mock, bin + 16) = *word_at(mock, bin + 24) = bin;
	*word_at(mock, top + 2064) = next;
	*word_at(mock, top + 2080) = 1;
	*word_at(mock, top + 2080 + 8ULL * release->has_attached_threads) = PIECE_BYTES;

	*word_at(mock, top + 16) = *word_at(mock, top + 24) = heap + BINNED_AT;
	chunk[1] = BINNED_BYTES | 1;
	chunk[2] = chunk[3] = top;
	chunk[BINNED_BYTES / WORD] = BINNED_BYTES;
	chunk[BINNED_BYTES / WORD + 1] = 64;
	if (release->top_offset < 88)
		return;
	for (uint64_t i = 0, at = heap + FAST_AT; i < FAST_CHUNKS; i++, link = at, at += 128) {
		*word_at(mock, at + 8) = FAST_BYTES | 1;
		*word_at(mock, at + 16) = link ^ (release->has_safe_linking ? (at + 16) >> 12 : 0);
	}
	*word_at(mock, top - 72) = link;
}

static inline void mock_glibc_open(struct mock_glibc *mock, const struct glibc_release *release)
{
	uint64_t secondary = SECONDARY_HEAP + release->heap_info_bytes;
	uint64_t *parameters = word_at(mock, MALLOC_PARAMETERS);

	memset(mock, 0, sizeof(*mock));
	mock->process.memory.readv = mock_glibc_readv;
	mock->process.pidfd = -1;
	mock->pages = (struct pagemap){ memfd_create("pagemap", 0), PAGE };
	mock->release = release;
	for (uint64_t at = SECONDARY_HEAP; at < SECONDARY_HEAP + GLIBC_BYTES; at += PAGE)
		mock_glibc_set_page(mock, at, PAGE_PRESENT | PAGE_EXCLUSIVE);
	mock_glibc_add_arena(mock, MAIN_ARENA, MAIN_HEAP, secondary);
	mock_glibc_add_arena(mock, secondary, SECONDARY_HEAP, MAIN_ARENA);
	*word_at(mock, SECONDARY_HEAP) = secondary;
	*word_at(mock, SECONDARY_HEAP + 16) = PIECE_BYTES;
	*word_at(mock, MMAPPED_CHUNK + 8) = (PIECE_BYTES - (release->top_offset < 88 ? 16 : 0)) | 2;
	parameters[3] = 8;
	parameters[4] = 4;
	parameters[release->mmapped_mem_offset / WORD] = PIECE_BYTES;
	parameters[release->mmapped_mem_offset / WORD + 1] = PIECE_BYTES;
	parameters[release->sbrk_base_offset / WORD] = MAIN_HEAP;
}

/* Reads it whole, and closes it. `claimed` gets the bytes of the ranges. */
static inline struct malloc_state mock_glibc_read(struct mock_glibc *mock, int64_t *claimed)
{
	struct malloc_reader reader = { malloc_state_unknown(),
					.glibc = calloc(1, sizeof(struct glibc)) };

	reader.glibc->memory = &mock->process.memory;
	reader.glibc->pages = &mock->pages;
	if (glibc_find_layout(reader.glibc,
			      (struct address_range){ LIBC_DATA, LIBC_DATA + PIECE_BYTES })) {
		reader.state.allocator = ALLOCATOR_GLIBC;
		malloc_find(&reader, &mock->process, &mock->pages,
			    &(struct address_range){ SECONDARY_HEAP, LIBC_DATA }, 1);
		malloc_measure(&reader, &mock->process, &mock->pages);
	}

	struct malloc_state state = reader.state;

	*claimed = range_list_bytes(&reader.ranges);
	malloc_reader_free(&reader);
	close(mock->pages.pagemap);
	return state;
}
