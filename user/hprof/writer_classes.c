// SPDX-License-Identifier: MIT
#include <errno.h>

#include "model/text.h"
#include "user/hprof/catalog.h"
#include "user/hprof/writer.h"

/* Ids that are no object's lie this far apart, as if each were a mirror. */
#define UNUSED_ID_STEP 256
#define CLASS_HEAD_BYTES (7 * HPROF_ID_BYTES + 8)

struct written_static {
	uint64_t name;
	enum java_type type;
	uint8_t value[HPROF_ID_BYTES];
};

struct class_dumper {
	struct hprof_writer *writer;
	ARRAY(struct written_static) statics;
};

uint64_t hprof_writer_unused_id(struct hprof_writer *writer)
{
	writer->unused_id = round_up((int64_t)writer->unused_id, UNUSED_ID_STEP) + UNUSED_ID_STEP;
	return writer->unused_id - UNUSED_ID_STEP;
}

void hprof_writer_need_class(struct hprof_writer *writer, uint32_t class)
{
	while (class != NO_CLASS && !writer->classes[class].id) {
		struct written_class *written = &writer->classes[class];

		written->id = written->mirror == NO_NODE ? hprof_writer_unused_id(writer)
							 : writer->addresses[written->mirror];
		class = writer->graph->classes.list.items[class].super;
	}
}

/* As the JVM spells it: [B, java/util/HashMap$Node, and a/B$$Lambda+0x1 for a hidden class. */
uint64_t hprof_writer_name_class(struct hprof_writer *writer, const char *name)
{
	char element[CLASS_NAME_BYTES], internal[2 * CLASS_NAME_BYTES] = "";
	const char *signature = NULL;

	TEXT_COPY(element, name);
	for (; text_ends(element, "[]"); element[strlen(element) - 2] = 0) {
		TEXT_ADD(internal, "[");
		for (enum java_type type = JAVA_BOOLEAN; type < JAVA_REFERENCE; type++)
			if (!strcmp(element, hprof_array_name(type)))
				signature = &HPROF_SIGNATURES[type - JAVA_BOOLEAN];
	}
	for (char *at = element; *at; at++)
		*at = *at == '.' ? '/' : *at == '/' ? '+' : *at;
	if (signature)
		TEXT_ADD(internal, "%c", *signature);
	else
		TEXT_ADD(internal, *internal ? "L%s;" : "%s", element);
	return hprof_output_symbol(writer->output, internal);
}

/* The JVM's own primitive fields hold native pointers and flags. */
static bool is_written(const struct java_field *field, uint32_t declarer)
{
	return field->declarer == declarer &&
	       (!field->is_injected || field->type == JAVA_REFERENCE);
}

/* In a record, a class's own fields come before the inherited ones. */
static void place_fields(struct hprof_writer *writer, uint32_t index)
{
	const struct java_class *classes = writer->graph->classes.list.items;
	const struct java_field *fields = classes[index].fields.items;
	struct written_class *written = &writer->classes[index];
	size_t end = classes[index].fields.count;

	memset(written->places, 0xff, end * sizeof(*written->places));
	for (uint32_t declarer = index; declarer != NO_CLASS; declarer = classes[declarer].super) {
		size_t start = end;

		while (start && fields[start - 1].declarer == declarer)
			start--;
		for (size_t slot = start; slot < end; slot++) {
			if (!is_written(&fields[slot], declarer))
				continue;
			written->places[slot] = written->bytes;
			written->bytes += hprof_type_bytes(fields[slot].type, HPROF_ID_BYTES);
		}
		if (declarer == index)
			written->hidden_place = written->bytes;
		if (writer->classes[declarer].has_hidden_field)
			written->bytes += HPROF_ID_BYTES;
		end = start;
	}
}

int hprof_writer_place_fields(struct hprof_writer *writer)
{
	const struct java_classes *classes = &writer->graph->classes;

	for (uint32_t i = 0; i < classes->list.count; i++) {
		struct written_class *written = &writer->classes[i];

		if (!written->id || classes->list.items[i].kind == CLASS_ARRAY)
			continue;
		written->places = calloc(classes->list.items[i].fields.count + 1, sizeof(uint32_t));
		if (!written->places)
			return -ENOMEM;
		place_fields(writer, i);
		if (!ARRAY_RESERVE(&writer->fields, written->bytes + 1))
			return -ENOMEM;
	}
	return 0;
}

static void name_field(struct hprof_writer *writer, const char *name, bool has_brackets)
{
	char bracketed[CLASS_NAME_BYTES + 2] = "";

	if (has_brackets)
		TEXT_ADD(bracketed, "<%s>", name);
	hprof_output_symbol(writer->output, has_brackets ? bracketed : name);
}

static void name_members(struct hprof_writer *writer, uint32_t index)
{
	const struct java_class *class = &writer->graph->classes.list.items[index];

	writer->classes[index].first_symbol = hprof_writer_name_class(writer, class->name);
	for (size_t i = 0; i < class->statics.count; i++)
		name_field(writer, class->statics.items[i].name, false);
	for (size_t i = 0; i < class->fields.count; i++)
		if (is_written(&class->fields.items[i], index))
			name_field(writer, class->fields.items[i].name,
				   class->fields.items[i].is_injected);
}

void hprof_writer_name_classes(struct hprof_writer *writer)
{
	const struct java_classes *classes = &writer->graph->classes;

	writer->hidden_symbol = hprof_output_symbol(writer->output, HPROF_HIDDEN_FIELD);
	hprof_writer_name_class(writer, HPROF_HIDDEN_CLASS);
	writer->mirror_symbols = writer->output->symbol_count + 1;
	if (writer->mirror_class != NO_CLASS) {
		const struct java_class *class = &classes->list.items[writer->mirror_class];

		for (size_t i = 0; i < class->fields.count; i++)
			name_field(writer, class->fields.items[i].name, true);
	}
	for (uint32_t i = 0; i < classes->list.count; i++)
		if (writer->classes[i].id)
			name_members(writer, i);
}

void hprof_writer_load_class(struct hprof_writer *writer, uint32_t serial, uint64_t id,
			     uint64_t name)
{
	struct hprof_output *output = writer->output;

	hprof_output_record(output, HPROF_LOAD_CLASS, 8 + 2 * HPROF_ID_BYTES);
	hprof_output_number(output, serial, 4);
	hprof_output_id(output, id);
	hprof_output_number(output, HPROF_EMPTY_TRACE, 4);
	hprof_output_id(output, name);
}

void hprof_writer_load_classes(struct hprof_writer *writer)
{
	uint32_t count = writer->graph->classes.list.count;

	for (uint32_t i = 0; i < count; i++)
		if (writer->classes[i].id)
			hprof_writer_load_class(writer, i + 1, writer->classes[i].id,
						writer->classes[i].first_symbol);
	if (writer->hidden_class_id)
		hprof_writer_load_class(writer, count + 1, writer->hidden_class_id,
					writer->hidden_symbol + 1);
}

static bool add_reference(struct class_dumper *dumper, uint64_t name, uint64_t target)
{
	if (dumper->statics.count >= UINT16_MAX) {
		hprof_writer_dump_unknown_root(dumper->writer, target);
		return true;
	}

	struct written_static *added = ARRAY_APPEND(&dumper->statics);

	if (!added)
		return false;
	*added = (struct written_static){ name, JAVA_REFERENCE };
	hprof_store(added->value, target, HPROF_ID_BYTES);
	return true;
}

/* The record has the loader and the superclass already. */
static bool gather_references(struct class_dumper *dumper, struct graph_cursor *cursor,
			      const struct hprof_class *head)
{
	const struct hprof_writer *writer = dumper->writer;
	size_t fields = writer->graph->classes.list.items[cursor->object.class].fields.count;
	size_t statics = dumper->statics.count;
	struct graph_edge edge;

	while (graph_next_edge(cursor, &edge)) {
		uint64_t target = writer->addresses[edge.target];
		bool is_field = edge.slot < fields;

		if (!is_field && edge.slot - fields < statics)
			hprof_store(dumper->statics.items[edge.slot - fields].value, target,
				    HPROF_ID_BYTES);
		else if (target != head->loader && (is_field || target != head->super) &&
			 !add_reference(dumper,
					is_field ? writer->mirror_symbols + edge.slot
						 : writer->hidden_symbol,
					target))
			return false;
	}
	return true;
}

static bool gather_statics(struct class_dumper *dumper, uint32_t index,
			   const struct hprof_class *head)
{
	const struct hprof_writer *writer = dumper->writer;
	const struct java_class *class = &writer->graph->classes.list.items[index];
	const struct written_class *written = &writer->classes[index];
	struct graph_cursor cursor = { 0 };

	if (written->mirror != NO_NODE)
		graph_peek(writer->graph, written->mirror, &cursor);
	for (size_t i = 0; i < class->statics.count; i++) {
		const struct java_field *field = &class->statics.items[i];
		struct written_static *added = ARRAY_APPEND(&dumper->statics);

		if (!added)
			return false;
		*added = (struct written_static){ written->first_symbol + 1 + i, field->type };
		hprof_writer_copy_field(writer, added->value, &cursor.object, field);
	}
	return written->mirror == NO_NODE || gather_references(dumper, &cursor, head);
}

static void put_member(struct hprof_output *output, uint64_t name, enum java_type type)
{
	hprof_output_id(output, name);
	hprof_output_number(output, type == JAVA_REFERENCE ? HPROF_TYPE_OBJECT : type, 1);
}

/* Writes all of the record but its fields. */
static void begin_dump(const struct class_dumper *dumper, const struct hprof_class *head,
		       uint32_t instance_bytes)
{
	struct hprof_output *output = dumper->writer->output;
	const struct written_static *statics = dumper->statics.items;
	uint32_t bytes = CLASS_HEAD_BYTES + 3 * 2 +
			 (dumper->statics.count + head->field_count) * (HPROF_ID_BYTES + 1);

	for (size_t i = 0; i < dumper->statics.count; i++)
		bytes += hprof_type_bytes(statics[i].type, HPROF_ID_BYTES);
	hprof_output_record(output, HPROF_CLASS, bytes);
	hprof_output_id(output, head->id);
	hprof_output_number(output, HPROF_EMPTY_TRACE, 4);
	hprof_output_id(output, head->super);
	hprof_output_id(output, head->loader);
	hprof_output_bytes(output, NULL, 4 * HPROF_ID_BYTES);
	hprof_output_number(output, instance_bytes, 4);
	hprof_output_number(output, 0, 2); /* constants */
	hprof_output_number(output, dumper->statics.count, 2);
	for (size_t i = 0; i < dumper->statics.count; i++) {
		put_member(output, statics[i].name, statics[i].type);
		hprof_output_bytes(output, statics[i].value,
				   hprof_type_bytes(statics[i].type, HPROF_ID_BYTES));
	}
	hprof_output_number(output, head->field_count, 2);
}

static bool dump_class(struct class_dumper *dumper, uint32_t index, uint64_t object_id)
{
	const struct hprof_writer *writer = dumper->writer;
	const struct java_class *class = &writer->graph->classes.list.items[index];
	const struct written_class *written = &writer->classes[index];
	uint64_t symbol = written->first_symbol + 1 + class->statics.count;
	struct hprof_class head = {
		.id = written->id,
		.super = class->kind == CLASS_ARRAY ? object_id : 0,
		.loader = graph_find(writer->graph, class->loader) == NO_NODE ? 0 : class->loader,
		.field_count = written->has_hidden_field,
	};

	if (class->kind != CLASS_ARRAY && class->super != NO_CLASS)
		head.super = writer->classes[class->super].id;
	for (size_t i = 0; i < class->fields.count; i++)
		head.field_count += is_written(&class->fields.items[i], index);
	if (!gather_statics(dumper, index, &head))
		return false;
	begin_dump(dumper, &head, written->bytes);
	for (size_t i = 0; i < class->fields.count; i++)
		if (is_written(&class->fields.items[i], index))
			put_member(writer->output, symbol++, class->fields.items[i].type);
	if (written->has_hidden_field)
		put_member(writer->output, writer->hidden_symbol, JAVA_REFERENCE);
	dumper->statics.count = 0;
	return true;
}

int hprof_writer_dump_classes(struct hprof_writer *writer)
{
	const struct java_classes *classes = &writer->graph->classes;
	uint32_t object = hprof_boot_class(classes, "java.lang.Object");
	uint64_t object_id = object == NO_CLASS ? 0 : writer->classes[object].id;
	struct class_dumper dumper = { writer };
	bool has_memory = true;

	if (writer->hidden_class_id)
		begin_dump(&dumper, &(struct hprof_class){ writer->hidden_class_id, object_id }, 0);
	for (uint32_t i = 0; i < classes->list.count && has_memory; i++)
		has_memory = !writer->classes[i].id || dump_class(&dumper, i, object_id);
	free(dumper.statics.items);
	return has_memory ? 0 : -ENOMEM;
}
