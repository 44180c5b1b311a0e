// SPDX-License-Identifier: MIT
#include "user/tracer/object_parser.h"

#include <string.h>

/* A virtual thread's stack is limited by -Xss, which is at most a gigabyte. */
#define MOST_CHUNK_BYTES GB

static uint32_t number_at(const char *copy, int64_t offset)
{
	uint32_t number;

	memcpy(&number, copy + offset, sizeof(number));
	return number;
}

/* Its frames, and then a bit for each place that could hold a reference. */
static uint32_t chunk_words(const struct object_parser *parser, const struct java_class *class,
			    const char *copy)
{
	int64_t words = 0;

	for (size_t i = 0; i < class->fields.count; i++)
		if (class->fields.items[i].type == JAVA_INT &&
		    !strcmp(class->fields.items[i].name, "size"))
			words = number_at(copy, class->fields.items[i].offset) & INT32_MAX;
	return words + divide_up(words * (WORD / parser->references->size), 64);
}

/* Once `base_bytes` are there. */
static bool measure_rest(const struct object_parser *parser, const char *copy,
			 struct parsed_object *parsed)
{
	const struct java_class *class = parsed->class;
	struct graph_object *object = &parsed->object;

	if (class->kind == CLASS_MIRROR) {
		parsed->mirrored = class_table_mirrored(parser->table, copy);
		object->length = parsed->mirrored ? parsed->mirrored->index : NO_CLASS;
	} else if (class->kind == CLASS_STACK_CHUNK) {
		object->length = chunk_words(parser, class, copy);
	} else {
		object->length = number_at(copy, parser->references->objects.length_offset);
	}
	parsed->size = java_classes_size(parser->classes, object->class, object->length);
	if (class->kind != CLASS_ARRAY) {
		parsed->needed = max64(parsed->size, class->base_bytes);
		return parsed->size <= MOST_CHUNK_BYTES;
	}
	if (class->element_type == JAVA_REFERENCE || parser->needs_values) {
		parsed->is_long = parsed->size > GRAPH_BLOCK_BYTES;
		parsed->needed = parsed->is_long ? class->base_bytes : parsed->size;
	}
	return object->length <= INT32_MAX;
}

enum parse_result object_parser_measure(const struct object_parser *parser, uint64_t address,
					const char *copy, int64_t available, int64_t room,
					struct parsed_object *parsed)
{
	const struct objects *objects = &parser->references->objects;

	parsed->needed = objects->compact ? WORD : 2 * WORD;
	if (available < parsed->needed)
		return room < parsed->needed ? PARSE_NO_OBJECT : PARSE_NEEDS_MORE;

	const struct class_layout *layout =
		class_table_find(parser->table, objects_class(objects, copy));

	if (!layout)
		return PARSE_NO_OBJECT;

	const struct java_class *class = &parser->classes->list.items[layout->index];

	*parsed = (struct parsed_object){
		.object = { address, layout->index },
		.layout = layout,
		.class = class,
		.size = class->base_bytes,
		.needed = class->base_bytes,
	};
	if (class->kind != CLASS_INSTANCE && available >= parsed->needed &&
	    !measure_rest(parser, copy, parsed))
		return PARSE_NO_OBJECT;
	if (parsed->size < WORD || parsed->size > room)
		return PARSE_NO_OBJECT;
	return available < parsed->needed ? PARSE_NEEDS_MORE : PARSED;
}

static bool add_fields(struct object_parser *parser, const struct reference_map *map,
		       const char *copy)
{
	size_t count = parser->edges.count;

	if (count + map->count > parser->edges.capacity &&
	    !ARRAY_RESERVE(&parser->edges, count + map->count))
		return false;
	for (uint32_t i = 0; i < map->count; i++) {
		uint64_t target =
			object_parser_target(parser->references, copy + map->slots[i].offset);

		parser->edges.items[count] = (struct graph_edge){ map->slots[i].slot, target };
		count += target != 0;
	}
	parser->edges.count = count;
	return true;
}

static bool add_elements(struct object_parser *parser, const char *elements, uint32_t length)
{
	if (!ARRAY_RESERVE(&parser->edges, length))
		return false;
	for (uint32_t i = 0; i < length; i++, elements += parser->references->size) {
		uint64_t target = object_parser_target(parser->references, elements);

		if (target)
			parser->edges.items[parser->edges.count++] =
				(struct graph_edge){ i, target };
	}
	return true;
}

static void add_hidden(void *context, uint64_t target)
{
	struct object_parser *parser = context;
	struct graph_edge *edge = ARRAY_APPEND(&parser->edges);

	if (edge)
		*edge = (struct graph_edge){ HIDDEN_SLOT, target };
	parser->lacks_memory |= !edge;
}

bool object_parser_find_edges(struct object_parser *parser, const struct parsed_object *parsed,
			      const char *copy)
{
	const struct java_class *class = parsed->class;

	parser->edges.count = 0;
	if (class->kind == CLASS_ARRAY)
		return class->element_type != JAVA_REFERENCE || parsed->is_long ||
		       add_elements(parser, copy + class->base_bytes, parsed->object.length);
	if (!add_fields(parser, class_table_references(parser->table, parsed->layout, copy), copy))
		return false;
	if (class->kind == CLASS_STACK_CHUNK)
		thread_roots_of_chunk(parser->threads, parsed->object.address, copy, parsed->size,
				      add_hidden, parser);
	return parsed->mirrored ? add_fields(parser, &parsed->mirrored->statics, copy)
				: !parser->lacks_memory;
}
