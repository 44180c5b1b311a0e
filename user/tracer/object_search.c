// SPDX-License-Identifier: MIT
#include "user/tracer/object_search.h"

#include <string.h>

#define HEADER_BYTES (2 * WORD)
/* Enough for the fields that give the size of a mirror or a stack chunk. */
#define HEAD_BYTES 256
#define LOCK_MASK 3
#define FORWARDED 3
/* Neither a hash nor a pointer to a lock is longer. */
#define MARK_BITS 48
/* CMS: with compressed references, a free chunk's mark has this bit, and its words above it. */
#define FREE_CHUNK_BIT 7
#define LEAST_CHUNK_BYTES (3 * WORD)

void object_search_free(struct object_search *search)
{
	free(search->spare.items);
}

bool object_search_read(struct object_search *search, uint64_t address, void *to, size_t bytes)
{
	int error = search->error ?: heap_access_read(search->access, address, to, bytes);

	search->reads++;
	if (error == -EFAULT)
		search->has_lost = true;
	else
		search->error = error;
	return !error;
}

const char *object_search_fetch(struct object_search *search, const struct heap_window *window,
				uint64_t address, size_t bytes)
{
	if (address >= window->start && address + bytes <= window->end)
		return window->copy + (address - window->start);
	if (!ARRAY_RESERVE(&search->spare, bytes + PARSER_SLACK_BYTES)) {
		search->error = -ENOMEM;
		return NULL;
	}
	return object_search_read(search, address, search->spare.items, bytes) ? search->spare.items
									       : NULL;
}

/* 0 if it is none. */
static uint64_t free_chunk_words(const struct object_search *search, const char *head)
{
	uint64_t words[2];

	memcpy(words, head, sizeof(words));
	if (search->parser.references->size == WORD)
		return words[1] & 1 && !search->parser.references->objects.narrow_classes ? words[0]
											  : 0;
	return words[0] >> FREE_CHUNK_BIT & 1 && (words[0] & LOCK_MASK) == 1
		       ? words[0] >> (FREE_CHUNK_BIT + 1)
		       : 0;
}

/* PARSE_NEEDS_MORE only if its size is not known yet. */
static enum parse_result measure(const struct object_search *search, uint64_t address,
				 const char *copy, int64_t available, int64_t room,
				 struct parsed_object *parsed)
{
	parsed->class = NULL;

	enum parse_result result =
		object_parser_measure(&search->parser, address, copy, available, room, parsed);
	const struct java_class *class = parsed->class;

	if (result == PARSE_NEEDS_MORE && class &&
	    (class->kind == CLASS_INSTANCE || available >= class->base_bytes))
		result = PARSED;
	if (!search->has_free_lists || available < HEADER_BYTES)
		return result;

	uint64_t words = free_chunk_words(search, copy);

	if (words && words <= (uint64_t)room / WORD) {
		*parsed = (struct parsed_object){ { address }, .size = (int64_t)words * WORD };
		return PARSED;
	}
	if (result == PARSED)
		parsed->size = min64(max64(parsed->size, LEAST_CHUNK_BYTES), room);
	return result;
}

bool object_search_measure(struct object_search *search, const struct heap_window *window,
			   uint64_t address, struct parsed_object *parsed)
{
	int64_t room = (int64_t)(window->range->end - address);
	enum parse_result result = PARSE_NEEDS_MORE;

	if (address >= window->start && address < window->end)
		result = measure(search, address, window->copy + (address - window->start),
				 (int64_t)(window->end - address), room, parsed);
	if (result != PARSE_NEEDS_MORE || room <= 0)
		return result == PARSED;

	int64_t bytes = min64(room, HEAD_BYTES);
	const char *copy = object_search_fetch(search, window, address, bytes);

	return copy && measure(search, address, copy, bytes, room, parsed) == PARSED;
}

static bool has_header(const struct object_search *search, const char *head)
{
	const struct objects *objects = &search->parser.references->objects;
	uint64_t mark;

	memcpy(&mark, head, sizeof(mark));
	return mark && (mark & LOCK_MASK) != FORWARDED &&
	       (objects->compact || !(mark >> MARK_BITS)) &&
	       class_table_find(search->parser.table, objects_class(objects, head));
}

/* A compact header has fewer bits to tell it from other data, so it takes more to confirm one. */
static bool is_followed(struct object_search *search, const struct heap_window *window,
			const struct parsed_object *parsed)
{
	struct parsed_object next = *parsed;

	for (int left = search->parser.references->objects.compact ? 3 : 1; left; left--) {
		uint64_t end = next.object.address + next.size;

		if (end == window->range->end)
			break;
		if (!object_search_measure(search, window, end, &next))
			return false;
	}
	return true;
}

bool object_search_first(struct object_search *search, const struct heap_window *window,
			 uint64_t from, struct parsed_object *parsed)
{
	int64_t step = search->parser.references->objects.alignment;

	for (uint64_t at = round_up((int64_t)from, step); at + HEADER_BYTES <= window->end;
	     at += step)
		if (has_header(search, window->copy + (at - window->start)) &&
		    object_search_measure(search, window, at, parsed) &&
		    (at == window->range->start || is_followed(search, window, parsed)))
			return true;
	return false;
}
