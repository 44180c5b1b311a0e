/* SPDX-License-Identifier: MIT */
/* The address space of a JVM: a live process or a core file. Its contents are not trusted. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/uio.h>

#define CACHED_PAGES 8
#define CACHED_PAGE_BYTES 4096

struct page_cache {
	uint64_t addresses[CACHED_PAGES];
	uint64_t last_uses[CACHED_PAGES];
	uint64_t uses;
	char pages[CACHED_PAGES][CACHED_PAGE_BYTES];
};

/* The first member of whatever backs it. The cache has no lock, so each thread opens its own. */
struct memory {
	/* As process_vm_readv(): it stops at the first piece that cannot be read. */
	ssize_t (*readv)(const struct memory *memory, const struct iovec *local,
			 const struct iovec *remote, size_t count);
	/* Whether the pid may have been reused since the last read. NULL for a file. */
	bool (*is_gone)(const struct memory *memory);
	struct page_cache *cache; /* or NULL */
};

/* Reads all of it, or fails with errno set. The JVM keeps running, so a value may be torn. */
bool memory_read(struct memory *memory, uint64_t address, void *to, size_t size);

/* 0 when it cannot be read, so that a chain of them needs one check, at its end. */
uint64_t memory_pointer(struct memory *memory, uint64_t address);

/* An unsigned number of `size` bytes, or UNKNOWN. */
int64_t memory_number(struct memory *memory, uint64_t address, size_t size);

/* Up to 1,024 in one system call. One that cannot be read gets a local length of 0. */
void memory_read_pieces(struct memory *memory, struct iovec *local, const struct iovec *remote,
			size_t count);

/*
 * Reads `size` bytes at each address plus `offset`, in few system calls; 0 where it cannot. Each
 * result takes whole words of `to`, which may be `addresses` if a result is one word.
 */
void memory_gather(struct memory *memory, const uint64_t *addresses, int64_t offset, size_t size,
		   uint64_t *to, size_t count);

/* Cut to fit; empty when it cannot be read. */
void memory_string(struct memory *memory, uint64_t address, char *to, size_t size);

/*
 * Until memory_cache_end(), small reads come from whole pages that are read once, which suits many
 * neighbouring objects. The end returns whether all that was read in between can be trusted.
 */
void memory_cache_begin(struct memory *memory, struct page_cache *cache);
bool memory_cache_end(struct memory *memory);
