/* SPDX-License-Identifier: MIT */
/* From a copy of an object to its class, its size and its references. */
#pragma once

#include "model/graph/graph.h"
#include "user/tracer/thread_roots.h"

/* A copy must be followed by this much memory, whatever that holds. */
#define PARSER_SLACK_BYTES 16

/* One for each thread. Start the rest zeroed, and free() the edges' items. */
struct object_parser {
	const struct references *references;
	const struct class_table *table;
	const struct java_classes *classes;
	struct thread_roots *threads;
	bool needs_values;
	ARRAY(struct graph_edge) edges;
	bool lacks_memory;
};

struct parsed_object {
	struct graph_object object;
	const struct class_layout *layout;
	const struct class_layout *mirrored;
	const struct java_class *class;
	int64_t size;
	int64_t needed; /* of its bytes, for its references and any values */
	bool is_long;	/* an array of which only the header is needed here: see long_arrays.h */
};

enum parse_result {
	PARSED,
	PARSE_NEEDS_MORE, /* call again with `needed` bytes */
	PARSE_NO_OBJECT,
};

/* `room` is what the heap has from this address on. */
enum parse_result object_parser_measure(const struct object_parser *parser, uint64_t address,
					const char *copy, int64_t available, int64_t room,
					struct parsed_object *parsed);

/* Sets `edges`. False without memory. */
bool object_parser_find_edges(struct object_parser *parser, const struct parsed_object *parsed,
			      const char *copy);

/* The object that a field or an element refers to, or 0. */
static inline uint64_t object_parser_target(const struct references *references, const char *slot)
{
	uint32_t narrow;
	uint64_t wide;

	if (references->size == WORD) {
		__builtin_memcpy(&wide, slot, sizeof(wide));
	} else {
		__builtin_memcpy(&narrow, slot, sizeof(narrow));
		wide = narrow;
	}
	return wide ? references_decode(references, wide, references->size) : 0;
}
