// SPDX-License-Identifier: MIT
#include "user/collect/malloc_checks.h"

#include "user/native/glibc.h"

#define MOST_RUNS 16

enum header_state {
	HEADER_READ,
	HEADER_SWAPPED,
	HEADER_GONE, /* its page has been given back */
};

/* Only the two sizes, which never straddle a page. */
static enum header_state read_header(struct memory *memory, const struct pagemap *pages,
				     uint64_t address, struct chunk *chunk)
{
	uint64_t entry;

	/* With no entry, the JVM has ended, and what was known of it stands. */
	if (!pagemap_read(pages, address / pages->page_bytes, 1, &entry) || entry & PAGE_SWAPPED)
		return HEADER_SWAPPED;
	return entry & PAGE_PRESENT && memory_read(memory, address, chunk, CHUNK_HEADER_BYTES)
		       ? HEADER_READ
		       : HEADER_GONE;
}

/* A chunk that was merged into the free one before it keeps its header, which no longer fits. */
static bool is_merged(struct memory *memory, const struct pagemap *pages, uint64_t address,
		      const struct chunk *chunk)
{
	struct chunk previous;
	struct chunk again;

	if (chunk->size & PREV_INUSE ||
	    read_header(memory, pages, address - chunk->previous_size, &previous) != HEADER_READ ||
	    chunk_bytes(previous.size) == chunk->previous_size)
		return false;
	/* The JVM may have been changing that free chunk. */
	return read_header(memory, pages, address, &again) == HEADER_READ &&
	       !memcmp(&again, chunk, CHUNK_HEADER_BYTES) &&
	       read_header(memory, pages, address - chunk->previous_size, &again) == HEADER_READ &&
	       again.size == previous.size;
}

static bool is_chunk_freed(struct memory *memory, const struct pagemap *pages, uint64_t address,
			   uint64_t size)
{
	struct chunk chunk;
	struct chunk next;
	enum header_state state = read_header(memory, pages, address, &chunk);

	if (state != HEADER_READ)
		return state == HEADER_GONE;
	if ((chunk.size | PREV_INUSE) != (size | PREV_INUSE))
		return true;
	if (size & IS_MMAPPED)
		return false;
	state = read_header(memory, pages, address + chunk_bytes(size), &next);
	if (state != HEADER_READ)
		return state == HEADER_GONE;
	return !(next.size & PREV_INUSE) || is_merged(memory, pages, address, &chunk);
}

bool malloc_checks_is_freed(struct memory *memory, const struct pagemap *pages,
			    const struct malloc_block *block)
{
	if (block->kind == JGC_MMAPPED_CHUNK)
		return is_chunk_freed(memory, pages, block->address, block->size | IS_MMAPPED);
	return block->header &&
	       is_chunk_freed(memory, pages, block->address - CHUNK_HEADER_BYTES, block->header);
}

double malloc_checks_resident_share(const struct pagemap *pages, const struct malloc_block *block)
{
	int64_t count = divide_up(block->size, pages->page_bytes);
	int64_t stride = max64(divide_up(count, MOST_RUNS), MOST_RUN_PAGES);
	int64_t read = 0;
	int64_t resident = 0;
	uint64_t entries[MOST_RUN_PAGES];

	for (int64_t page = 0; page < count; page += stride)
		for (int64_t i = pagemap_read(pages, block->address / pages->page_bytes + page,
					      count - page, entries);
		     i--; read++)
			resident += !!(entries[i] & PAGE_PRESENT);
	return read ? (double)resident / (double)read : 1;
}
