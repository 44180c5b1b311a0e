/* SPDX-License-Identifier: MIT */
/* Copies of the pages of a few blocks, which are read in one system call. */
#pragma once

#include "user/tracer/heap_access.h"
#include "user/tracer/object_parser.h"

#define IMAGES 16
#define IMAGE_PAGE_BYTES 4096
/* With the page after the block, where its last object may end. */
#define IMAGE_PAGES (GRAPH_BLOCK_BYTES / IMAGE_PAGE_BYTES + 1)
#define IMAGE_BYTES (IMAGE_PAGES * IMAGE_PAGE_BYTES + PARSER_SLACK_BYTES)

/*
 * Where the program allocates, a copy that is older than a reference may show an earlier object at
 * its address. So such a page serves only for the references that were known before it was read,
 * unless a second copy, made after all the first ones, is the same.
 */
struct block_image {
	uint64_t start;
	uint64_t limit; /* no object ends above it */
	/* A bit for each page */
	uint32_t settled;
	uint32_t wanted;
	uint32_t loaded;
	uint32_t current; /* fit for any reference in these images */
	char bytes[IMAGE_BYTES];
	char second[IMAGE_BYTES];
};

/* Empties it. */
void block_image_place(struct block_image *image, uint64_t start, const struct heap_ranges *ranges);

/* The pages of a typical object there. */
static inline void block_image_want(struct block_image *image, uint32_t word)
{
	image->wanted |=
		1U << word * WORD / IMAGE_PAGE_BYTES | 1U << (word * WORD + 255) / IMAGE_PAGE_BYTES;
}

/* -EAGAIN: the epoch has ended. A page that cannot be read is left out. */
int block_image_load(struct block_image *const *images, size_t count, struct heap_access *access);

/* How many bytes from that word on lie in these pages. */
static inline int64_t block_image_available(uint32_t pages, uint32_t word)
{
	uint32_t page = word * WORD / IMAGE_PAGE_BYTES;

	return max64((page + __builtin_ctz(~(pages >> page))) * (int64_t)IMAGE_PAGE_BYTES -
			     word * WORD,
		     0);
}
