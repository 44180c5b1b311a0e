/* SPDX-License-Identifier: MIT */
/* Walking an arena's lists of free chunks while its threads change them. */
#pragma once

#include "user/native/glibc_pages.h"

/* The lists that were not walked to their end. */
struct unwalked {
	bool has_bins;	       /* then no bin's chunks were counted */
	unsigned int fastbins; /* a bit for each */
	bool is_torn;	       /* rather than too long */
};

/*
 * Adds the chunks to the pages. Gives up where a scan of the heaps would be quicker, and does so
 * early if it is to expect that many chunks.
 */
struct unwalked glibc_walk_lists(struct glibc *glibc, const struct arena *arena,
				 struct arena_pages *pages, int64_t expected);

/* The fastbin that a chunk of this size belongs in; FASTBINS or more if none. */
static inline uint64_t fastbin_of(uint64_t size)
{
	return size / CHUNK_ALIGNMENT - LEAST_CHUNK_BYTES / CHUNK_ALIGNMENT;
}

/* Since 2.32, a fastbin's links are mixed with their own address. */
static inline uint64_t fast_link(uint64_t address, const struct chunk *chunk, bool has_safe_linking)
{
	return chunk->forward ^
	       (has_safe_linking ? (address + offsetof(struct chunk, forward)) >> 12 : 0);
}
