/* SPDX-License-Identifier: MIT */
/* Reading single objects and references of a heap, within one epoch. */
#pragma once

#include "user/tracer/heap_access.h"
#include "user/tracer/object_parser.h"

/* Of an array that has more, only the header is read with the object. */
#define SHORT_ARRAY_ELEMENTS 32
#define MOST_READ_ELEMENTS 8192

/* It is all the caller's. */
struct heap_view {
	struct heap_access *access;
	const struct heap_ranges *ranges;
	struct object_parser *parser;
	const struct roots *roots;
};

static inline const struct java_class *heap_view_class(const struct heap_view *heap, uint32_t class)
{
	return &heap->parser->classes->list.items[class];
}

/* What the heap has from this address on; 0 outside it. */
int64_t heap_view_room(const struct heap_view *heap, uint64_t address);

/*
 * Sets the parser's edges too. `copy` has the object's first `available` bytes, and the rest is
 * read if need be. -EAGAIN: the epoch has ended. -EFAULT: no object is there.
 */
int heap_view_parse(const struct heap_view *heap, uint64_t address, const char *copy,
		    int64_t available, struct parsed_object *parsed);

/* The same, without a copy. */
static inline int heap_view_read(const struct heap_view *heap, uint64_t address,
				 struct parsed_object *parsed)
{
	return heap_view_parse(heap, address, NULL, 0, parsed);
}

/* Sets the parser's edges to those of the elements from `first` on, up to MOST_READ_ELEMENTS. */
int heap_view_read_elements(const struct heap_view *heap, const struct graph_object *array,
			    uint32_t first, uint32_t most);
