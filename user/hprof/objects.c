// SPDX-License-Identifier: MIT
#include "user/hprof/objects.h"

#define ELEMENTS_AT_ONCE 4096
#define PENDING_VALUE_BYTES HPROF_BLOCK_BYTES

static void note_error(struct hprof_objects *objects, int error)
{
	if (error)
		objects->catalog->records->error = error;
}

static bool allocated(struct hprof_objects *objects, bool is_allocated)
{
	return hprof_records_allocated(objects->catalog->records, is_allocated);
}

static void write_values(struct hprof_objects *objects)
{
	if (!objects->pending_values.count || objects->values_error)
		return;
	objects->values_error =
		object_values_write(objects->values, objects->pending_at,
				    objects->pending_values.items, objects->pending_values.count);
	note_error(objects, objects->values_error);
	objects->pending_values.count = 0;
}

/* Nothing else reserves meanwhile, so values follow each other. Returns their place. */
static uint64_t keep_values(struct hprof_objects *objects, const uint8_t *bytes, size_t size)
{
	if (!objects->values || !size)
		return 0;
	if (objects->pending_values.count > PENDING_VALUE_BYTES)
		write_values(objects);

	uint64_t at = object_values_reserve(objects->values, size);
	size_t count = objects->pending_values.count;

	if (!allocated(objects, ARRAY_RESERVE(&objects->pending_values, count + size)))
		return 0;
	if (!count)
		objects->pending_at = at;
	memcpy(objects->pending_values.items + count, bytes, size);
	objects->pending_values.count += size;
	return at;
}

/* There is room for it. */
static void add_edge(struct hprof_objects *objects, uint32_t slot, uint64_t target)
{
	if (hprof_is_address(target))
		objects->edges.items[objects->edges.count++] = (struct graph_edge){ slot, target };
	else if (target)
		objects->catalog->graph->reading.unresolved++;
}

static bool begin_edges(struct hprof_objects *objects, size_t most)
{
	objects->edges.count = 0;
	return most <= objects->edges.capacity ||
	       allocated(objects, ARRAY_RESERVE(&objects->edges, most));
}

static void add_object(struct hprof_objects *objects, const struct graph_object *object)
{
	struct graph *graph = objects->catalog->graph;
	int64_t bytes = java_classes_size(&graph->classes, object->class, object->length);

	objects->added.objects++;
	objects->added.bytes = min64(objects->added.bytes + bytes, PLAUSIBLE_MAX);
	note_error(objects, graph_add(graph, object, objects->edges.items, objects->edges.count));
}

static void add_link(struct hprof_objects *objects, uint64_t from, uint64_t to)
{
	if (hprof_is_address(from) && hprof_is_address(to))
		allocated(objects, roots_link(&objects->catalog->graph->roots, from, to));
}

static void add_instance(struct hprof_objects *objects, struct hprof_record *record,
			 struct graph_object *object)
{
	struct hprof_catalog *catalog = objects->catalog;
	const struct instance_format *format = &catalog->formats.items[object->class];
	const uint8_t *at = hprof_records_take(catalog->records, record, format->bytes);
	uint32_t id_bytes = catalog->records->id_bytes;

	if (!at || !begin_edges(objects, format->references.count))
		return;
	for (size_t i = 0; i < format->references.count; i++) {
		struct reference_place place = format->references.items[i];

		add_edge(objects, place.slot, hprof_number_at(at + place.offset, id_bytes));
	}
	if (object->class == catalog->mirror_class)
		object->length = NO_CLASS;
	else if (known(format->stack_words))
		object->length = hprof_chunk_length(hprof_number_at(at + format->stack_words, 4),
						    objects->reference_bytes);
	if (known(format->java_thread) && hprof_number_at(at + format->java_thread, 8)) {
		uint64_t *thread = ARRAY_APPEND(&objects->running_threads);

		if (allocated(objects, thread))
			*thread = object->address;
	}
	object->values_at = keep_values(objects, at, format->bytes);
	add_object(objects, object);
}

/* Takes as many elements as are at hand, so that a cut loses none before it. Returns their number.
 */
static uint32_t take_edges(struct hprof_objects *objects, struct hprof_record *record)
{
	struct hprof_records *records = objects->catalog->records;
	uint32_t id_bytes = records->id_bytes;
	uint32_t left = record->bytes / id_bytes, first = record->length - left;
	int64_t at_hand = max64((records->input.end - records->input.at) / id_bytes, 1);
	uint32_t count = min64(min64(left, at_hand), ELEMENTS_AT_ONCE);
	const uint8_t *at = hprof_records_take(records, record, count * id_bytes);

	if (!begin_edges(objects, count) || !at)
		return 0;
	for (uint32_t i = 0; i < count; i++)
		add_edge(objects, first + i, hprof_number(&at, id_bytes));
	return count;
}

static void add_object_array(struct hprof_objects *objects, struct hprof_record *record,
			     const struct graph_object *object)
{
	struct hprof_catalog *catalog = objects->catalog;

	take_edges(objects, record);
	add_object(objects, object);
	while (record->bytes && !catalog->records->error && take_edges(objects, record))
		note_error(objects, graph_add_edges(catalog->graph, object->address,
						    objects->edges.items, objects->edges.count));
}

static void add_hidden_array(struct hprof_objects *objects, struct hprof_record *record)
{
	while (record->bytes && take_edges(objects, record))
		for (size_t i = 0; i < objects->edges.count; i++)
			add_link(objects, record->id - HPROF_HIDDEN_ARRAY_OFFSET,
				 objects->edges.items[i].target);
}

static void add_primitive_array(struct hprof_objects *objects, struct hprof_record *record,
				struct graph_object *object)
{
	while (objects->values && record->bytes) {
		size_t size = min64((int64_t)record->bytes, HPROF_BLOCK_BYTES);
		const uint8_t *bytes = hprof_records_take(objects->catalog->records, record, size);

		if (!bytes) {
			object->values_at = 0;
			break;
		}

		uint64_t at = keep_values(objects, bytes, size);

		object->values_at = object->values_at ?: at;
	}
	objects->edges.count = 0;
	add_object(objects, object);
}

uint32_t hprof_objects_class(struct hprof_catalog *catalog, const struct hprof_record *record)
{
	return record->tag == HPROF_PRIMITIVE_ARRAY ? catalog->primitive_arrays[record->type]
						    : hprof_catalog_find(catalog, record->class_id);
}

static const char *fault_of(const struct hprof_catalog *catalog, const struct hprof_record *record,
			    uint32_t index)
{
	if (!hprof_is_address(record->id))
		return "an object's id is not an address";
	if (index == NO_CLASS)
		return "an object's class is missing";

	const struct java_class *class = &catalog->graph->classes.list.items[index];
	bool fits = class->kind == CLASS_ARRAY
			    ? record->tag != HPROF_INSTANCE && class->element_type == record->type
			    : record->tag == HPROF_INSTANCE &&
				      record->bytes == catalog->formats.items[index].bytes;

	return fits ? NULL : "an object does not fit its class";
}

void hprof_objects_add(struct hprof_objects *objects, struct hprof_record *record)
{
	struct hprof_catalog *catalog = objects->catalog;
	struct graph_object object = { record->id, hprof_objects_class(catalog, record),
				       record->length };
	const char *cause = fault_of(catalog, record, object.class);

	if (cause)
		hprof_records_damaged(catalog->records, record->position.offset, cause);
	else if (record->tag == HPROF_INSTANCE)
		add_instance(objects, record, &object);
	else if (record->tag == HPROF_PRIMITIVE_ARRAY)
		add_primitive_array(objects, record, &object);
	else if (object.class == catalog->hidden_class)
		add_hidden_array(objects, record);
	else
		add_object_array(objects, record, &object);
}

struct mirror {
	uint64_t address;
	uint64_t fields[HPROF_MOST_CORE_FIELDS];
};

/* It becomes a link if java.lang.Class has no such field. The name may end in a bracket. */
static void set_mirror_field(struct hprof_objects *objects, struct mirror *mirror, const char *name,
			     uint64_t target)
{
	const struct hprof_catalog *catalog = objects->catalog;
	const struct java_class *class = &catalog->graph->classes.list.items[catalog->mirror_class];
	size_t length = strcspn(name, ">");

	for (size_t i = 0; target && i < class->fields.count && i < HPROF_MOST_CORE_FIELDS; i++) {
		const struct java_field *field = &class->fields.items[i];

		if (field->type == JAVA_REFERENCE && !mirror->fields[i] &&
		    !strncmp(field->name, name, length) && !field->name[length]) {
			mirror->fields[i] = target;
			return;
		}
	}
	add_link(objects, mirror->address, target);
}

static uint64_t keep_statics(struct hprof_objects *objects, const struct dumped_class *dumped)
{
	static const uint8_t zeros[WORD];
	struct hprof_catalog *catalog = objects->catalog;
	uint64_t at = objects->values->size;

	for (int64_t left = catalog->formats.items[catalog->mirror_class].bytes; left > 0;
	     left -= WORD)
		keep_values(objects, zeros, min64(left, WORD));
	for (size_t i = 0; i < dumped->record.static_count; i++) {
		const struct hprof_field *field = &catalog->fields.items[dumped->first_field + i];
		uint32_t bytes = hprof_type_bytes(field->type, catalog->records->id_bytes);
		uint64_t value = htobe64(field->value);

		if (*hprof_catalog_static_name(catalog, field) != '<')
			keep_values(objects, (const uint8_t *)&value + WORD - bytes, bytes);
	}
	return at;
}

static void add_mirror(struct hprof_objects *objects, const struct dumped_class *dumped)
{
	struct hprof_catalog *catalog = objects->catalog;
	const struct java_class *classes = catalog->graph->classes.list.items;
	const struct hprof_class *record = &dumped->record;
	struct mirror mirror = { record->id };
	uint32_t slot = classes[catalog->mirror_class].fields.count;

	set_mirror_field(objects, &mirror, "classLoader", record->loader);
	set_mirror_field(objects, &mirror, "signers", record->signers);
	set_mirror_field(objects, &mirror, "protectionDomain", record->protection_domain);
	for (size_t i = 0; i < record->static_count; i++) {
		const struct hprof_field *field = &catalog->fields.items[dumped->first_field + i];
		const char *name = hprof_catalog_static_name(catalog, field);

		if (*name == '<' && field->type == JAVA_REFERENCE)
			set_mirror_field(objects, &mirror, name + 1, field->value);
	}
	if (!classes[dumped->index].is_permanent) {
		add_link(objects, record->loader, record->id);
		add_link(objects, record->id, record->super);
	}
	if (!begin_edges(objects, HPROF_MOST_CORE_FIELDS + record->static_count))
		return;
	for (uint32_t i = 0; i < HPROF_MOST_CORE_FIELDS; i++)
		add_edge(objects, i, mirror.fields[i]);
	for (size_t i = 0; i < record->static_count; i++) {
		const struct hprof_field *field = &catalog->fields.items[dumped->first_field + i];

		if (*hprof_catalog_static_name(catalog, field) != '<')
			add_edge(objects, slot++, field->type == JAVA_REFERENCE ? field->value : 0);
	}
	add_object(objects,
		   &(struct graph_object){
			   record->id, catalog->mirror_class, dumped->index,
			   .values_at = objects->values ? keep_statics(objects, dumped) : 0 });
}

void hprof_objects_finish(struct hprof_objects *objects)
{
	const struct hprof_catalog *catalog = objects->catalog;

	for (size_t i = 0; i < catalog->dumped.count && !catalog->records->error; i++) {
		const struct dumped_class *dumped = &catalog->dumped.items[i];

		if (dumped->index != NO_CLASS && dumped->index != catalog->hidden_class)
			add_mirror(objects, dumped);
	}
	write_values(objects);
}

void hprof_objects_free(struct hprof_objects *objects)
{
	free(objects->running_threads.items);
	free(objects->edges.items);
	free(objects->pending_values.items);
}
