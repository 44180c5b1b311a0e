// SPDX-License-Identifier: MIT
#include "user/hprof/string_values.h"

#include <limits.h>
#include <uchar.h>

#include "model/graph/graph_walk.h"

#define SPAN_BYTES HPROF_BLOCK_BYTES
/* Each of millions of threads is searched for its name. */
#define MOST_SEARCHED_FIELDS 1024

void hprof_strings_note(struct hprof_strings *strings, const struct hprof_record *record)
{
	size_t count = strings->spans.count;
	struct object_span *span = count ? &strings->spans.items[count - 1] : NULL;

	if (!span || record->position.offset - span->first.offset > SPAN_BYTES) {
		span = ARRAY_APPEND(&strings->spans);
		if (!hprof_records_allocated(strings->catalog->records, span))
			return;
		*span = (struct object_span){ record->position, .lowest = UINT64_MAX };
	}
	span->last_offset = record->position.offset;
	span->lowest = record->id < span->lowest ? record->id : span->lowest;
	span->highest = record->id > span->highest ? record->id : span->highest;
}

/* The address in an object's field, or 0. */
static uint64_t follow(const struct graph *graph, uint64_t address, const char *name)
{
	uint32_t node = graph_find(graph, address);
	struct graph_cursor cursor;

	if (node == NO_NODE)
		return 0;
	graph_peek(graph, node, &cursor);
	if (graph->classes.list.items[cursor.object.class].fields.count > MOST_SEARCHED_FIELDS)
		return 0;
	node = graph_follow(graph, node, name);
	if (node == NO_NODE)
		return 0;
	graph_open(graph, node, &cursor);
	return cursor.object.address;
}

void hprof_strings_want(struct hprof_strings *strings, uint64_t address, char *to, size_t size)
{
	uint64_t array = follow(strings->catalog->graph, address, "value");
	struct wanted_string *wanted = address ? ARRAY_APPEND(&strings->wanted) : NULL;

	*to = 0;
	if (address && hprof_records_allocated(strings->catalog->records, wanted))
		*wanted = (struct wanted_string){ address, array ?: address, to, size };
}

void hprof_strings_want_field(struct hprof_strings *strings, uint64_t holder, const char *field,
			      char *to, size_t size)
{
	hprof_strings_want(strings, follow(strings->catalog->graph, holder, field), to, size);
}

/* What was read of a String or of its array. */
struct part {
	bool is_utf16; /* of a String */
	bool is_char;  /* an array of char, which is big-endian, and not of byte */
	uint32_t size; /* of an array's first bytes */
	uint8_t bytes[];
};

static struct part *read_part(struct hprof_catalog *catalog, struct hprof_record *record)
{
	size_t size = record->tag == HPROF_PRIMITIVE_ARRAY
			      ? min64((int64_t)record->bytes, 2 * THREAD_NAME_BYTES)
			      : 0;
	const struct java_field *coder = NULL;

	if (record->tag == HPROF_INSTANCE)
		coder = hprof_field(&catalog->graph->classes,
				    hprof_catalog_find(catalog, record->class_id), "coder");

	const uint8_t *at =
		hprof_records_take(catalog->records, record, coder ? coder->offset + 1 : size);
	struct part *part = at ? malloc(sizeof(*part) + size) : NULL;

	if (!at || !hprof_records_allocated(catalog->records, part))
		return NULL;
	*part = (struct part){ coder && at[coder->offset], size && record->type == JAVA_CHAR,
			       size };
	memcpy(part->bytes, at, size);
	return part;
}

/* A compact String's UTF-16 has the processor's byte order, which is little-endian here. */
static void decode(const struct wanted_string *wanted, const struct part *string,
		   const struct part *array)
{
	bool is_wide = array->is_char || (string && string->is_utf16);
	mbstate_t state = { 0 };
	size_t length = 0;

	for (size_t i = 0; i < array->size >> is_wide && length + MB_LEN_MAX < wanted->size; i++) {
		const uint8_t *at = array->bytes + (i << is_wide);
		char16_t unit = is_wide ? at[array->is_char] | at[!array->is_char] << 8 : *at;
		size_t added = c16rtomb(wanted->to + length, unit, &state);

		if (added > MB_LEN_MAX)
			wanted->to[length++] = '?';
		else
			length += added;
	}
	wanted->to[length] = 0;
}

static void read_span(struct hprof_catalog *catalog, const struct object_span *span,
		      struct id_map *parts)
{
	const struct id_entry *first = id_map_from(parts, span->lowest);
	struct hprof_record record = { 0 };

	if (!first || first->id > span->highest)
		return;
	hprof_records_seek(catalog->records, span->first);
	while (record.position.offset < span->last_offset &&
	       hprof_records_next(catalog->records, &record)) {
		struct id_entry *entry =
			hprof_is_object(&record) ? id_map_find(parts, record.id) : NULL;

		if (entry && !entry->value)
			entry->value = (uintptr_t)read_part(catalog, &record);
	}
}

void hprof_strings_load(struct hprof_strings *strings)
{
	const struct wanted_string *wanted = strings->wanted.items;
	struct id_map parts = { 0 };

	for (size_t i = 0; i < strings->wanted.count; i++)
		hprof_records_allocated(strings->catalog->records,
					id_map_add(&parts, wanted[i].string, 0) &&
						id_map_add(&parts, wanted[i].array, 0));
	for (size_t i = 0; i < strings->spans.count; i++)
		read_span(strings->catalog, &strings->spans.items[i], &parts);
	for (size_t i = 0; i < strings->wanted.count; i++) {
		const struct part *array = (struct part *)id_map_get(&parts, wanted[i].array, 0);

		if (array)
			decode(&wanted[i], (struct part *)id_map_get(&parts, wanted[i].string, 0),
			       array);
	}
	for (size_t i = 0; i < parts.entries.count; i++)
		free((struct part *)parts.entries.items[i].value);
	free(parts.entries.items);
}

void hprof_strings_free(struct hprof_strings *strings)
{
	free(strings->spans.items);
	free(strings->wanted.items);
}
