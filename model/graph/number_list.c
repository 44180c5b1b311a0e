// SPDX-License-Identifier: MIT
#include "model/graph/number_list.h"

bool number_list_grow(struct number_list *list)
{
	struct number_chunk *chunk =
		list->has_failed ? NULL
				 : list->workspace->allocate(list->workspace, NUMBER_CHUNK_BYTES);

	list->has_failed = !chunk;
	if (!chunk)
		return false;
	chunk->previous = list->last;
	*(list->last ? &list->last->next : &list->first) = chunk;
	list->last = chunk;
	return true;
}

static void drop_last_chunk(struct number_list *list)
{
	struct number_chunk *chunk = list->last;

	list->last = chunk->previous;
	*(list->last ? &list->last->next : &list->first) = NULL;
	list->workspace->release(list->workspace, chunk, NUMBER_CHUNK_BYTES);
}

uint64_t number_list_pop(struct number_list *list)
{
	struct number_chunk *chunk = list->last;
	uint32_t used = chunk->used - 1;
	uint64_t value = chunk->bytes[used];

	/* Only the last byte of a varint is below 128. */
	while (used && chunk->bytes[used - 1] >= 128)
		value = value << 7 | (chunk->bytes[--used] & 127);
	chunk->used = used;
	if (!used)
		drop_last_chunk(list);
	return value;
}

void number_list_free(struct number_list *list)
{
	while (list->last)
		drop_last_chunk(list);
}
