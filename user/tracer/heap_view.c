// SPDX-License-Identifier: MIT
#include "user/tracer/heap_view.h"

/* Enough for most objects, so that one reading does. */
#define FIRST_BYTES 256
/* Only the stack of a virtual thread can need more. */
#define MOST_COPIED_BYTES (4 * MB)

int64_t heap_view_room(const struct heap_view *heap, uint64_t address)
{
	const struct address_range *range = heap_ranges_next(&heap->ranges->used, address);

	if (!range || range->start > address || address % WORD)
		return 0;
	return (int64_t)(range->end - address);
}

static enum parse_result measure(const struct heap_view *heap, uint64_t address, const char *copy,
				 int64_t available, struct parsed_object *parsed)
{
	/* A humongous object goes on past its first region. */
	enum parse_result result = object_parser_measure(heap->parser, address, copy, available,
							 PLAUSIBLE_MAX, parsed);

	if (result != PARSE_NO_OBJECT && parsed->class && parsed->class->kind == CLASS_ARRAY &&
	    parsed->class->element_type == JAVA_REFERENCE &&
	    parsed->object.length > SHORT_ARRAY_ELEMENTS) {
		parsed->is_long = true;
		return PARSED;
	}
	return result;
}

int heap_view_parse(const struct heap_view *heap, uint64_t address, const char *copy,
		    int64_t available, struct parsed_object *parsed)
{
	int64_t room = heap_view_room(heap, address);
	char *larger = NULL;
	int error = room ? 0 : -EFAULT;

	*parsed = (struct parsed_object){ 0 };
	while (!error) {
		enum parse_result result = measure(heap, address, copy, available, parsed);

		if (result == PARSED)
			break;
		free(larger);
		larger = NULL;
		if (result == PARSE_NO_OBJECT || parsed->needed > MOST_COPIED_BYTES)
			return -EFAULT;
		available = max64(parsed->needed, min64(FIRST_BYTES, room));
		copy = larger = malloc(available + PARSER_SLACK_BYTES);
		error = larger ? heap_access_read(heap->access, address, larger, available)
			       : -ENOMEM;
	}
	if (!error && !object_parser_find_edges(heap->parser, parsed, copy))
		error = -ENOMEM;
	free(larger);
	return error;
}

int heap_view_read_elements(const struct heap_view *heap, const struct graph_object *array,
			    uint32_t first, uint32_t most)
{
	struct object_parser *parser = heap->parser;
	size_t size = parser->references->size;
	uint32_t count =
		min64(max64((int64_t)array->length - first, 0), min64(most, MOST_READ_ELEMENTS));
	uint64_t start = array->address + heap_view_class(heap, array->class)->base_bytes;
	char slots[MOST_READ_ELEMENTS * WORD];
	int error = heap_access_read(heap->access, start + first * size, slots, count * size);

	parser->edges.count = 0;
	for (uint32_t i = 0; i < count && !error; i++) {
		uint64_t target = object_parser_target(parser->references, slots + i * size);

		if (target && !ARRAY_PUSH(&parser->edges, (struct graph_edge){ first + i, target }))
			error = -ENOMEM;
	}
	return error;
}
