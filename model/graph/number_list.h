/* SPDX-License-Identifier: MIT */
/* A list of varints in a workspace, which is read from its start or used as a stack. */
#pragma once

#include "model/graph/varint.h"
#include "model/graph/workspace.h"

#define NUMBER_CHUNK_BYTES 65536

struct number_chunk {
	struct number_chunk *previous;
	struct number_chunk *next;
	uint32_t used;
	uint8_t bytes[];
};

/* Start it zeroed, with a workspace. No chunk is empty. */
struct number_list {
	struct workspace *workspace;
	struct number_chunk *first;
	struct number_chunk *last;
	bool has_failed; /* a number was dropped for want of memory */
};

struct number_reader {
	const struct number_chunk *chunk; /* NULL at the end */
	uint32_t offset;
};

bool number_list_grow(struct number_list *list);
/* The list must not be empty. */
uint64_t number_list_pop(struct number_list *list);
void number_list_free(struct number_list *list);

static inline void number_list_add(struct number_list *list, uint64_t value)
{
	const size_t room = NUMBER_CHUNK_BYTES - sizeof(*list->last) - VARINT_MOST_BYTES;

	if ((list->last && list->last->used <= room) || number_list_grow(list)) {
		struct number_chunk *chunk = list->last;

		chunk->used = varint_put(chunk->bytes + chunk->used, value) - chunk->bytes;
	}
}

/* Past the end, it returns 0. */
static inline uint64_t number_list_read(struct number_reader *reader)
{
	const struct number_chunk *chunk = reader->chunk;

	if (!chunk)
		return 0;

	const uint8_t *at = chunk->bytes + reader->offset;
	uint64_t value = varint_take(&at);

	reader->offset = at - chunk->bytes;
	if (reader->offset == chunk->used)
		*reader = (struct number_reader){ chunk->next };
	return value;
}
