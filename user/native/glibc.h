/* SPDX-License-Identifier: MIT */
/*
 * The structures of glibc's malloc in a 64-bit process. They have no symbols, so they are found by
 * their contents, and their layout is the one that those contents fit.
 */
#pragma once

#include <stddef.h>

#include "user/linux/pagemap.h"
#include "user/native/range_list.h"

#define CHUNK_ALIGNMENT 16
#define CHUNK_HEADER_BYTES 16
#define LEAST_CHUNK_BYTES 32
/* The low bits of a chunk's size. */
#define PREV_INUSE 1
#define IS_MMAPPED 2
#define CHUNK_FLAGS 7

#define BINS 127
#define FASTBINS 10

struct chunk {
	uint64_t previous_size; /* if that one is free */
	uint64_t size;
	uint64_t forward; /* the links of a free chunk */
	uint64_t back;
};

/* What follows the fastbins in a `struct malloc_state`. */
struct arena_fields {
	uint64_t top;
	uint64_t last_remainder;
	uint64_t bins[BINS][2];
	uint32_t binmap[4];
	uint64_t next;
	uint64_t next_free;
	uint64_t counts[2]; /* attached_threads, where there is one, then system_mem */
};

struct arena {
	uint64_t address; /* 0 for the heaps whose arena could not be read */
	uint64_t top;
	uint64_t next;
	int64_t system_bytes;
	bool is_contiguous;	 /* the main arena, while sbrk() has not failed */
	struct range_list heaps; /* whole pages, in order */
};

/* From `struct malloc_par`. */
struct malloc_parameters {
	int64_t arena_max;
	int64_t mmapped_bytes;
};

struct glibc {
	struct memory *memory;
	const struct pagemap *pages;

	/* Found once. */
	uint64_t main_arena;
	int64_t top_offset; /* in an arena */
	bool has_fastbins;
	bool has_attached_threads;
	uint64_t main_start; /* of the main arena's memory; 0 if unknown */
	uint64_t parameters; /* 0 if they were not found */
	const struct parameter_layout *parameter_layout;

	/* Learned while reading. */
	uint64_t heap_alignment;
	bool has_safe_linking;
	bool is_linking_known;

	/* The latest reading. */
	ARRAY(struct arena) arenas;
	int64_t arena_count; /* UNKNOWN if their ring is broken */
	bool has_all_heaps;  /* of the secondary arenas */
	int64_t heap_reads;
	struct range_list mmapped;
	int64_t mmapped_missing; /* bytes that glibc counts and a whole search did not find */
	bool is_estimate;
};

static inline uint64_t chunk_bytes(uint64_t size)
{
	return size & ~(uint64_t)CHUNK_FLAGS;
}

/* A list links to its bin as if that were a chunk. */
static inline uint64_t bin_address(uint64_t fields, int bin)
{
	return fields + offsetof(struct arena_fields, bins) + bin * sizeof(uint64_t[2]) -
	       offsetof(struct chunk, forward);
}

/* Fails where reading would page something in. For at most a few pages. */
bool glibc_read(const struct glibc *glibc, uint64_t address, void *to, size_t size);

/* The first two words of those pages of a run that are in memory. */
struct page_starts {
	int64_t count;
	uint64_t addresses[MOST_RUN_PAGES];
	uint64_t words[MOST_RUN_PAGES][2];
};

void glibc_read_page_starts(const struct glibc *glibc, uint64_t start, int64_t pages,
			    struct page_starts *starts);

/* Fails unless there is an arena's fields at that address. */
bool glibc_read_fields(const struct glibc *glibc, uint64_t address, struct arena_fields *fields);

/* Looks in libc's writable data for a main arena that is in use. */
bool glibc_find_layout(struct glibc *glibc, struct address_range data);

/* Without its heaps. */
bool glibc_read_arena(const struct glibc *glibc, uint64_t address, struct arena *arena);

/* The sizes are UNKNOWN if it cannot. */
struct malloc_parameters glibc_read_parameters(const struct glibc *glibc);
