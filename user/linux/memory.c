// SPDX-License-Identifier: MIT
#include "user/linux/memory.h"

#include <errno.h>
#include <stddef.h>
#include <string.h>

#include "model/number.h"

#define GATHER_BATCH 256
#define LOWEST_ADDRESS 65536
#define ADDRESS_BITS 56

static bool is_gone(const struct memory *memory)
{
	return memory->is_gone && memory->is_gone(memory);
}

void memory_cache_begin(struct memory *memory, struct page_cache *cache)
{
	memset(cache, 0, offsetof(struct page_cache, pages));
	memory->cache = cache;
}

bool memory_cache_end(struct memory *memory)
{
	memory->cache = NULL;
	return !is_gone(memory);
}

static bool read_now(struct memory *memory, uint64_t address, void *to, size_t size)
{
	struct iovec local = { to, size };
	struct iovec remote = { (void *)address, size };
	ssize_t length = memory->readv(memory, &local, &remote, 1);

	if (length < 0)
		return false;
	errno = !memory->cache && is_gone(memory) ? ESRCH : (size_t)length < size ? EFAULT : 0;
	return !errno;
}

static const char *cached(struct memory *memory, struct page_cache *cache, uint64_t address)
{
	uint64_t page = address - address % CACHED_PAGE_BYTES;
	size_t slot = 0;

	/* The page's own slot, or else the least recently used. */
	for (size_t i = 1; i < CACHED_PAGES && cache->addresses[slot] != page; i++)
		if (cache->addresses[i] == page || cache->last_uses[i] < cache->last_uses[slot])
			slot = i;
	cache->last_uses[slot] = ++cache->uses;

	if (!page || cache->addresses[slot] != page) {
		cache->addresses[slot] = 0;
		if (!read_now(memory, page, cache->pages[slot], CACHED_PAGE_BYTES))
			return NULL;
		cache->addresses[slot] = page;
	}
	return cache->pages[slot] + (address - page);
}

bool memory_read(struct memory *memory, uint64_t address, void *to, size_t size)
{
	if (!memory->cache || address % CACHED_PAGE_BYTES + size > CACHED_PAGE_BYTES)
		return read_now(memory, address, to, size);

	const char *bytes = cached(memory, memory->cache, address);

	return bytes && memcpy(to, bytes, size);
}

uint64_t memory_pointer(struct memory *memory, uint64_t address)
{
	uint64_t pointer;

	return address && memory_read(memory, address, &pointer, sizeof(pointer)) ? pointer : 0;
}

int64_t memory_number(struct memory *memory, uint64_t address, size_t size)
{
	uint64_t number = 0;

	return address && memory_read(memory, address, &number, size) && number <= INT64_MAX
		       ? (int64_t)number
		       : UNKNOWN;
}

void memory_read_pieces(struct memory *memory, struct iovec *local, const struct iovec *remote,
			size_t count)
{
	/* A call stops at the first piece that cannot be read. */
	for (size_t done = 0; done < count; done++) {
		size_t left =
			max64(memory->readv(memory, local + done, remote + done, count - done), 0);

		while (done < count && local[done].iov_len <= left)
			left -= local[done++].iov_len;
		if (done < count)
			local[done].iov_len = 0;
	}
	for (bool has_ended = !memory->cache && count && is_gone(memory); has_ended && count--;) {
		memset(local[count].iov_base, 0, local[count].iov_len);
		local[count].iov_len = 0;
	}
}

void memory_gather(struct memory *memory, const uint64_t *addresses, int64_t offset, size_t size,
		   uint64_t *to, size_t count)
{
	struct iovec local[GATHER_BATCH];
	struct iovec remote[GATHER_BATCH];
	size_t words = round_up((int64_t)size, WORD) / WORD;
	bool is_cached = memory->cache && count <= CACHED_PAGES;

	for (size_t next = 0; next < count;) {
		size_t batch = 0;

		for (; next < count && batch < GATHER_BATCH; next++) {
			uint64_t address = addresses[next];

			memset(&to[next * words], 0, words * WORD);
			if (address < LOWEST_ADDRESS || address >> ADDRESS_BITS || !known(offset))
				continue;
			if (is_cached) {
				memory_read(memory, address + offset, &to[next * words], size);
				continue;
			}
			local[batch] = (struct iovec){ &to[next * words], size };
			remote[batch++] = (struct iovec){ (void *)(address + offset), size };
		}
		memory_read_pieces(memory, local, remote, batch);
	}
}

void memory_string(struct memory *memory, uint64_t address, char *to, size_t size)
{
	size_t length = 0;

	/* Page by page, since the page after the string may not exist. */
	while (address && length < size - 1) {
		size_t most =
			min64(CACHED_PAGE_BYTES - address % CACHED_PAGE_BYTES, size - 1 - length);
		size_t taken = memory_read(memory, address, to + length, most)
				       ? strnlen(to + length, most)
				       : 0;

		length += taken;
		address = taken < most ? 0 : address + taken;
	}
	to[length] = 0;
}
