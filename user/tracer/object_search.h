/* SPDX-License-Identifier: MIT */
/*
 * Finding the objects around any address of old gen. It needs no block offset table: a start is
 * recognised by its header, and by the object that follows it.
 */
#pragma once

#include "user/tracer/heap_access.h"
#include "user/tracer/object_parser.h"

/* A copy of a part of one range, followed by PARSER_SLACK_BYTES. */
struct heap_window {
	uint64_t start;
	uint64_t end;
	const char *copy;
	const struct address_range *range; /* which starts with an object */
};

/* Start the rest zeroed. */
struct object_search {
	struct object_parser parser;
	struct heap_access *access;
	bool has_free_lists;
	int error;     /* the first -EAGAIN or -ENOMEM */
	bool has_lost; /* some memory could not be read */
	int64_t reads;
	ARRAY(char) spare;
};

void object_search_free(struct object_search *search);

/* A failure is noted in `error` or `has_lost`. */
bool object_search_read(struct object_search *search, uint64_t address, void *to, size_t bytes);

/* From the window, or else from the JVM, and then valid until the next call here; or NULL. */
const char *object_search_fetch(struct object_search *search, const struct heap_window *window,
				uint64_t address, size_t bytes);

/* Where an object should start. `size` is what it takes up; a free chunk has no `class`. */
bool object_search_measure(struct object_search *search, const struct heap_window *window,
			   uint64_t address, struct parsed_object *parsed);

/* The first object that is recognised in the window from that address on. */
bool object_search_first(struct object_search *search, const struct heap_window *window,
			 uint64_t from, struct parsed_object *parsed);
