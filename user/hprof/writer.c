// SPDX-License-Identifier: MIT
#include "user/hprof/writer.h"

#include <sys/mman.h>
#include <sys/stat.h>

#include "user/hprof/catalog.h"
#include "user/hprof/hprof.h"

#define REPORT_NODES 65536
#define INSTANCE_HEAD_BYTES (2 * HPROF_ID_BYTES + 8)
#define OBJECT_ARRAY_HEAD_BYTES (2 * HPROF_ID_BYTES + 8)
#define PRIMITIVE_ARRAY_HEAD_BYTES (HPROF_ID_BYTES + 9)

static const struct java_class *class_of(const struct hprof_writer *writer,
					 const struct graph_object *object)
{
	return &writer->graph->classes.list.items[object->class];
}

/* The class whose record stands for this object, or NO_CLASS. */
static uint32_t mirrored(const struct hprof_writer *writer, uint32_t node,
			 const struct graph_object *object)
{
	return object->class == writer->mirror_class &&
			       object->length < writer->graph->classes.list.count &&
			       writer->classes[object->length].mirror == node
		       ? object->length
		       : NO_CLASS;
}

static int report(const struct hprof_writer *writer, const char *step, uint32_t node)
{
	struct workspace *workspace = writer->graph->workspace;

	if (node % REPORT_NODES ||
	    workspace->progress(workspace, step, node, writer->graph->node_count))
		return writer->output->error;
	return -ECANCELED;
}

/* Skips a loader's references to its classes, which their own records tell. */
static bool next_hidden(const struct hprof_writer *writer, struct graph_cursor *cursor,
			uint32_t *target)
{
	struct graph_cursor other;
	struct graph_edge edge;

	while (graph_next_edge(cursor, &edge)) {
		if (edge.slot != HIDDEN_SLOT)
			continue;
		graph_peek(writer->graph, edge.target, &other);
		*target = edge.target;

		uint32_t class = mirrored(writer, edge.target, &other.object);

		if (class == NO_CLASS ||
		    writer->graph->classes.list.items[class].loader != cursor->object.address)
			return true;
	}
	return false;
}

static bool has_room_for_hidden(const struct hprof_writer *writer,
				const struct graph_object *object)
{
	const struct java_class *class = class_of(writer, object);

	return class->kind != CLASS_ARRAY && class->fields.count < UINT16_MAX &&
	       graph_find(writer->graph, object->address + HPROF_HIDDEN_ARRAY_OFFSET) == NO_NODE;
}

static void survey_classes(struct hprof_writer *writer)
{
	const struct java_classes *classes = &writer->graph->classes;

	writer->mirror_class = NO_CLASS;
	writer->reference_bytes = WORD;
	for (uint32_t i = 0; i < classes->list.count; i++) {
		const struct java_class *class = &classes->list.items[i];

		if (class->kind == CLASS_MIRROR)
			writer->mirror_class = i;
		else if (class->kind == CLASS_ARRAY && class->element_type == JAVA_REFERENCE)
			writer->reference_bytes = class->element_bytes;
	}
}

static void find_mirrors(struct hprof_writer *writer)
{
	const struct graph *graph = writer->graph;
	struct graph_cursor cursor;

	for (uint32_t i = 0; i < graph->classes.list.count; i++) {
		uint32_t node = graph_find(graph, graph->classes.list.items[i].mirror);

		if (node != NO_NODE)
			graph_peek(graph, node, &cursor);
		writer->classes[i].mirror =
			node != NO_NODE && cursor.object.length == i &&
					cursor.object.class == writer->mirror_class
				? node
				: NO_NODE;
	}
}

/* Notes the addresses, which classes have instances, and which instances have hidden references. */
static int survey_objects(struct hprof_writer *writer)
{
	const struct graph *graph = writer->graph;
	struct graph_cursor cursor;
	const struct graph_object *object = &cursor.object;
	int error = 0;

	for (uint32_t node = 0, target; node < graph->node_count && !error; node++) {
		error = report(writer, "preparing the dump", node);
		graph_open(graph, node, &cursor);
		writer->addresses[node] = object->address;
		writer->classes[object->class].has_instances = true;
		if (mirrored(writer, node, object) != NO_CLASS ||
		    !next_hidden(writer, &cursor, &target))
			continue;

		uint32_t *hider = ARRAY_APPEND(&writer->hiders);

		if (!hider)
			return -ENOMEM;
		*hider = node;
		writer->classes[object->class].has_hidden_field |=
			has_room_for_hidden(writer, object);
	}
	if (graph->node_count)
		writer->unused_id =
			object->address +
			java_classes_size(&graph->classes, object->class, object->length);
	return error;
}

static void choose_classes(struct hprof_writer *writer)
{
	for (uint32_t i = 0; i < writer->graph->classes.list.count; i++) {
		const struct written_class *written = &writer->classes[i];

		if (written->has_instances || written->mirror != NO_NODE)
			hprof_writer_need_class(writer, i);
		if (written->has_hidden_field && !writer->hidden_class_id)
			writer->hidden_class_id = hprof_writer_unused_id(writer);
	}
}

static void begin_object(struct hprof_output *output, enum hprof_tag tag, uint32_t bytes,
			 uint64_t id)
{
	hprof_output_record(output, tag, bytes);
	hprof_output_id(output, id);
	hprof_output_number(output, HPROF_EMPTY_TRACE, 4);
}

/* A stack chunk's `size` is its length, which is no more secret than an array's. */
static void store_chunk_size(const struct hprof_writer *writer, const struct graph_object *object)
{
	const struct java_classes *classes = &writer->graph->classes;
	const struct java_field *size = hprof_field(classes, object->class, "size");
	const uint32_t *places = writer->classes[object->class].places;
	int64_t bits = WORD / writer->reference_bytes;

	if (size && size->type == JAVA_INT && !size->is_injected)
		hprof_store(writer->fields.items +
				    places[size - class_of(writer, object)->fields.items],
			    object->length * 64LL / (64 + bits), 4);
}

static void dump_instance(struct hprof_writer *writer, struct graph_cursor *cursor, bool is_hider)
{
	const struct graph_object *object = &cursor->object;
	const struct java_class *class = class_of(writer, object);
	const struct written_class *written = &writer->classes[object->class];
	uint8_t *fields = memset(writer->fields.items, 0, written->bytes);
	struct graph_edge edge;

	for (size_t i = 0; object->values_at && i < class->fields.count; i++)
		if (written->places[i] != NO_PLACE)
			hprof_writer_copy_field(writer, fields + written->places[i], object,
						&class->fields.items[i]);
	if (class->kind == CLASS_STACK_CHUNK)
		store_chunk_size(writer, object);
	while (graph_next_edge(cursor, &edge))
		if (edge.slot < class->fields.count)
			hprof_store(fields + written->places[edge.slot],
				    writer->addresses[edge.target], HPROF_ID_BYTES);
	if (is_hider && has_room_for_hidden(writer, object))
		hprof_store(fields + written->hidden_place,
			    object->address + HPROF_HIDDEN_ARRAY_OFFSET, HPROF_ID_BYTES);
	begin_object(writer->output, HPROF_INSTANCE, INSTANCE_HEAD_BYTES + written->bytes,
		     object->address);
	hprof_output_id(writer->output, written->id);
	hprof_output_number(writer->output, written->bytes, 4);
	hprof_output_bytes(writer->output, fields, written->bytes);
}

/* A record has at most 4 GB, so a longer array is cut, as in HotSpot's dumps. Returns its length.
 */
static uint32_t begin_array(struct hprof_output *output, uint64_t id, enum java_type type,
			    uint64_t length)
{
	uint32_t head =
		type == JAVA_REFERENCE ? OBJECT_ARRAY_HEAD_BYTES : PRIMITIVE_ARRAY_HEAD_BYTES;
	uint32_t element_bytes = hprof_type_bytes(type, HPROF_ID_BYTES);

	if (length * element_bytes >= UINT32_MAX - head)
		length = (UINT32_MAX - 1 - head) / element_bytes;
	begin_object(output, type == JAVA_REFERENCE ? HPROF_OBJECT_ARRAY : HPROF_PRIMITIVE_ARRAY,
		     head + length * element_bytes, id);
	hprof_output_number(output, length, 4);
	return length;
}

static void dump_object_array(struct hprof_writer *writer, struct graph_cursor *cursor)
{
	struct hprof_output *output = writer->output;
	const struct graph_object *object = &cursor->object;
	uint64_t length = begin_array(output, object->address, JAVA_REFERENCE, object->length);
	struct graph_edge edge;
	uint64_t done = 0;
	bool has_edge;

	hprof_output_id(output, writer->classes[object->class].id);
	while ((has_edge = graph_next_edge(cursor, &edge)) && edge.slot < length) {
		hprof_output_bytes(output, NULL, (edge.slot - done) * HPROF_ID_BYTES);
		hprof_output_id(output, writer->addresses[edge.target]);
		done = edge.slot + 1;
	}
	hprof_output_bytes(output, NULL, (length - done) * HPROF_ID_BYTES);
	for (; has_edge && edge.slot != HIDDEN_SLOT; has_edge = graph_next_edge(cursor, &edge))
		hprof_writer_dump_unknown_root(writer, writer->addresses[edge.target]);
}

static void dump_primitive_array(struct hprof_writer *writer, const struct graph_object *object)
{
	struct hprof_output *output = writer->output;
	enum java_type type = class_of(writer, object)->element_type;
	uint32_t element_bytes = hprof_type_bytes(type, 0);
	uint64_t bytes = (uint64_t)begin_array(output, object->address, type, object->length) *
			 element_bytes;
	const uint8_t *values = hprof_writer_values(writer, object, 0, bytes);

	hprof_output_number(output, type, 1);
	if (!values || element_bytes == 1 || writer->is_big_endian) {
		hprof_output_bytes(output, values, bytes);
		return;
	}
	for (uint64_t at = 0; at < bytes && !output->error; at += element_bytes)
		hprof_writer_copy_value(writer, hprof_output_room(output, element_bytes),
					values + at, element_bytes);
}

static int dump_objects(struct hprof_writer *writer)
{
	struct graph_cursor cursor;
	size_t hiders = 0;
	int error = 0;

	for (uint32_t node = 0; node < writer->graph->node_count && !error; node++) {
		bool is_hider =
			hiders < writer->hiders.count && writer->hiders.items[hiders] == node;

		hiders += is_hider;
		error = report(writer, "writing the dump", node);
		graph_peek(writer->graph, node, &cursor);
		cursor.object.address = writer->addresses[node];

		const struct java_class *class = class_of(writer, &cursor.object);

		if (class->kind == CLASS_ARRAY && class->element_type == JAVA_REFERENCE)
			dump_object_array(writer, &cursor);
		else if (class->kind == CLASS_ARRAY)
			dump_primitive_array(writer, &cursor.object);
		else if (mirrored(writer, node, &cursor.object) == NO_CLASS)
			dump_instance(writer, &cursor, is_hider);
	}
	return error;
}

static void dump_hidden(struct hprof_writer *writer, uint32_t node)
{
	struct graph_cursor cursor;
	uint64_t count = 0, room = 0;
	uint32_t target;

	for (graph_open(writer->graph, node, &cursor); next_hidden(writer, &cursor, &target);)
		count++;
	if (has_room_for_hidden(writer, &cursor.object)) {
		room = begin_array(writer->output,
				   cursor.object.address + HPROF_HIDDEN_ARRAY_OFFSET,
				   JAVA_REFERENCE, count);
		hprof_output_id(writer->output, writer->hidden_class_id);
	}
	graph_open(writer->graph, node, &cursor);
	for (count = 0; next_hidden(writer, &cursor, &target); count++) {
		if (count < room)
			hprof_output_id(writer->output, writer->addresses[target]);
		else
			hprof_writer_dump_unknown_root(writer, writer->addresses[target]);
	}
}

static int write_records(struct hprof_writer *writer, int64_t time_ns)
{
	struct hprof_output *output = writer->output;

	hprof_output_bytes(output, HPROF_MAGIC "2", HPROF_VERSION_BYTES);
	hprof_output_number(output, HPROF_ID_BYTES, 4);
	hprof_output_number(output, known_or(time_ns, 0) / MILLISECOND, 8);
	hprof_writer_name_classes(writer);
	hprof_writer_name_threads(writer);
	hprof_writer_load_classes(writer);

	int error = hprof_writer_trace_threads(writer) ?: hprof_writer_dump_classes(writer);

	if (error)
		return error;
	hprof_writer_dump_roots(writer);
	error = dump_objects(writer);
	if (error)
		return error;
	/* Last to first: MAT takes arrays that follow too closely as a sign of compressed oops. */
	for (size_t i = writer->hiders.count; i--;)
		dump_hidden(writer, writer->hiders.items[i]);
	hprof_output_record(output, HPROF_END, 0);
	hprof_output_flush(output);
	return output->error;
}

static int write_graph(struct hprof_writer *writer, int64_t time_ns)
{
	survey_classes(writer);
	find_mirrors(writer);

	int error = survey_objects(writer);

	if (error)
		return error;
	choose_classes(writer);
	return hprof_writer_place_fields(writer) ?: write_records(writer, time_ns);
}

static int map_values(struct hprof_writer *writer, const struct object_values *values)
{
	struct stat status;

	if (fstat(values->fd, &status))
		return -errno;
	if (!status.st_size)
		return 0;

	void *mapped = mmap(NULL, status.st_size, PROT_READ, MAP_SHARED, values->fd, 0);

	if (mapped == MAP_FAILED)
		return -errno;
	writer->values = mapped;
	writer->value_bytes = status.st_size;
	writer->is_big_endian = values->is_big_endian;
	return 0;
}

int hprof_write(FILE *out, const struct graph *graph, const struct object_values *values,
		int64_t time_ns, struct fault *fault)
{
	struct hprof_writer writer = {
		.graph = graph,
		.output = calloc(1, sizeof(*writer.output)),
		.classes = calloc(graph->classes.list.count + 1, sizeof(*writer.classes)),
		.unused_id = WORD,
	};
	int error = -ENOMEM;

	if (writer.output && writer.classes &&
	    WORKSPACE_ALLOCATE(graph->workspace, writer.addresses, graph->node_count + 1)) {
		writer.output->stream = out;
		error = (values ? map_values(&writer, values) : 0) ?: write_graph(&writer, time_ns);
	}
	if (writer.values)
		munmap((void *)writer.values, writer.value_bytes);
	WORKSPACE_RELEASE(graph->workspace, writer.addresses, graph->node_count + 1);
	for (size_t i = 0; writer.classes && i < graph->classes.list.count; i++)
		free(writer.classes[i].places);
	free(writer.classes);
	free(writer.hiders.items);
	free(writer.fields.items);
	free(writer.output);
	return error ? fail(fault, -error, "cannot write the heap dump: %s", strerror(-error)) : 0;
}
