// SPDX-License-Identifier: MIT
/*
 * A dump is read up to its first few objects, for the classes and the JVM's layout, and then on
 * from the first object to the end.
 */
#include "model/text.h"
#include "user/hprof/dump_roots.h"
#include "user/hprof/hprof.h"
#include "user/hprof/lost_roots.h"
#include "user/hprof/object_sizes.h"
#include "user/hprof/objects.h"
#include "user/hprof/string_values.h"

#define FIRST_SAMPLES 32768
#define SAMPLES_PER_CLASS 16
/* Objects of only a few classes can fit several layouts. */
#define LEAST_SAMPLED_CLASSES 32
/* Classes, fields, roots and frames are kept in memory, which no workspace bounds. */
#define MOST_OTHER_ITEMS (1 << 27)
/* A class came after the objects that were sampled, as in no dump of HotSpot's. */
#define LATE_CLASS (-EAGAIN)

struct sampling {
	int64_t left;
	int classes;
	bool is_seen[1021]; /* by a hash of the class */
};

struct reader {
	struct graph *graph;
	struct hprof_records records;
	struct hprof_symbols symbols;
	struct hprof_catalog catalog;
	struct hprof_roots roots;
	struct hprof_objects objects;
	struct hprof_strings strings;
	int64_t other_items;
	struct sampling sampling;
	ARRAY(struct hprof_record) samples;
	uint64_t surveyed; /* the offset of the survey's last record */
};

static void take_other(struct reader *reader, struct hprof_record *record)
{
	if (record->tag == HPROF_CLASS)
		reader->other_items += reader->records.fields.count;
	if (record->tag != HPROF_UTF8)
		reader->other_items += 1 + record->bytes / WORD * (record->tag == HPROF_TRACE);
	if (reader->other_items > MOST_OTHER_ITEMS)
		reader->records.error = -E2BIG;
	else if (record->tag == HPROF_UTF8)
		hprof_symbols_note(&reader->symbols, record);
	else if (record->tag == HPROF_LOAD_CLASS || record->tag == HPROF_CLASS)
		hprof_catalog_take(&reader->catalog, record);
	else
		hprof_roots_take(&reader->roots, record);
}

/* Keeps the first objects, and then a few from each one of a class that is new. */
static void sample(struct reader *reader, const struct hprof_record *record)
{
	struct sampling *sampling = &reader->sampling;
	uint64_t class = record->tag == HPROF_PRIMITIVE_ARRAY ? record->type : record->class_id;
	bool *is_seen = &sampling->is_seen[class / WORD % COUNT(sampling->is_seen)];

	if (!*is_seen) {
		*is_seen = true;
		sampling->classes++;
		sampling->left = max64(sampling->left, SAMPLES_PER_CLASS);
	}
	if (!sampling->left)
		return;
	sampling->left--;

	struct hprof_record *kept = ARRAY_APPEND(&reader->samples);

	if (hprof_records_allocated(&reader->records, kept))
		*kept = *record;
}

static void survey(struct reader *reader, bool is_whole)
{
	struct sampling *sampling = &reader->sampling;
	struct hprof_record record = { 0 };

	sampling->left = FIRST_SAMPLES;
	while ((is_whole || sampling->left || sampling->classes < LEAST_SAMPLED_CLASSES) &&
	       hprof_records_next(&reader->records, &record)) {
		reader->surveyed = record.position.offset;
		if (hprof_is_object(&record))
			sample(reader, &record);
		else
			take_other(reader, &record);
	}
	hprof_symbols_load(&reader->symbols, &reader->records);
}

static int infer_sizes(struct reader *reader)
{
	struct graph_object *samples = calloc(reader->samples.count, sizeof(*samples));
	size_t count = 0;

	if (!samples)
		return -ENOMEM;
	for (size_t i = 0; i < reader->samples.count; i++) {
		const struct hprof_record *record = &reader->samples.items[i];
		uint32_t class = hprof_objects_class(&reader->catalog, record);

		if (class != NO_CLASS && class != reader->catalog.mirror_class &&
		    class != reader->catalog.hidden_class && hprof_is_address(record->id))
			samples[count++] =
				(struct graph_object){ record->id, class, record->length };
	}

	int result = hprof_infer_sizes(&reader->graph->classes, samples, count,
				       reader->records.id_bytes);

	free(samples);
	reader->objects.reference_bytes = result;
	return (int)min64(result, 0);
}

static int read_objects(struct reader *reader)
{
	struct hprof_records *records = &reader->records;
	struct hprof_record record = { 0 };

	hprof_records_seek(records, reader->samples.items[0].position);
	if (reader->graph->workspace->workers > 1)
		hprof_input_read_ahead(&records->input);
	while (hprof_records_next(records, &record)) {
		if (hprof_is_object(&record)) {
			hprof_strings_note(&reader->strings, &record);
			hprof_objects_add(&reader->objects, &record);
		} else if (record.position.offset > reader->surveyed) {
			if (record.tag == HPROF_CLASS)
				return LATE_CLASS;
			take_other(reader, &record);
		}
	}
	return records->error;
}

static int finish_graph(struct reader *reader)
{
	struct graph *graph = reader->graph;
	bool is_partial = *reader->records.damage;

	hprof_objects_finish(&reader->objects);
	if (is_partial && !reader->roots.threads.count)
		for (size_t i = 0; i < reader->objects.running_threads.count; i++)
			hprof_roots_add_thread(&reader->roots,
					       reader->objects.running_threads.items[i]);
	hprof_symbols_load(&reader->symbols, &reader->records);
	graph->reading.used = reader->objects.added.bytes;
	graph->reading.quality = is_partial ? HEAP_PARTIAL : HEAP_EXACT;
	TEXT_COPY(graph->reading.why, reader->records.damage);

	int error = reader->records.error ?: hprof_roots_resolve(&reader->roots) ?: graph_finish(graph);

	return error || !is_partial ? error : hprof_add_lost_roots(graph);
}

static int read_names(struct reader *reader, struct jvm_identity *jvm)
{
	struct hprof_catalog *catalog = &reader->catalog;
	struct roots *roots = &reader->graph->roots;

	for (size_t i = 0; i < roots->threads.count; i++) {
		struct root_thread *thread = &roots->threads.items[i];

		if (!*thread->name)
			hprof_strings_want_field(&reader->strings, thread->address, "name",
						 thread->name, sizeof(thread->name));
	}
	hprof_strings_want(
		&reader->strings,
		hprof_catalog_static(catalog, "java.lang.VersionProps", "java_version")
			?: hprof_catalog_static(catalog, "sun.misc.Version", "java_version"),
		jvm->version, sizeof(jvm->version));
	hprof_strings_load(&reader->strings);
	jvm->version[strspn(jvm->version, "0123456789._")] = 0;

	long jdk = strtol(jvm->version + (text_starts(jvm->version, "1.") ? 2 : 0), NULL, 10);

	jvm->jdk = jdk > 0 && jdk < 1000 ? jdk : UNKNOWN;
	return reader->records.error;
}

static int explain(const struct reader *reader, int error, const char *path, struct fault *fault)
{
	if (reader->objects.values_error)
		return fail(fault, -error, "cannot keep the heap's values in a temporary file: %s",
			    strerror(-error));
	if (error == -E2BIG)
		return fail(fault, E2BIG,
			    "%s has more than %d threads, or more than %d classes, fields, roots "
			    "and frames",
			    path, HPROF_MOST_THREADS, MOST_OTHER_ITEMS);
	if (error == -EOVERFLOW)
		return fail(fault, EOVERFLOW, "%s has more than %u objects", path,
			    GRAPH_MOST_NODES);
	return error;
}

static int read_dump(struct reader *reader, const char *path, bool has_late_classes,
		     struct observation *jvm, struct fault *fault)
{
	struct hprof_records *records = &reader->records;
	int error = hprof_records_open(records, path, reader->graph->workspace, fault);

	if (error)
		return error;
	*jvm = (struct observation){ OBSERVED_JVM, records->time_ns, UNKNOWN };
	jvm_identity_init(&jvm->jvm);
	jvm->jvm.origin = ORIGIN_HPROF;
	survey(reader, has_late_classes);
	error = records->error;
	if (!error && reader->samples.count)
		error = hprof_catalog_define(&reader->catalog) ?: infer_sizes(reader) ?: read_objects(reader);
	if (!error && !reader->objects.added.objects)
		return fail(fault, EBADMSG, "%s has no objects that can be read%s%s", path,
			    *records->damage ? ": " : "", records->damage);
	return explain(reader, error ?: finish_graph(reader) ?: read_names(reader, &jvm->jvm), path, fault);
}

static int read_once(struct graph *graph, const char *path, struct object_values *values,
		     bool has_late_classes, struct observation *jvm, struct fault *fault)
{
	struct reader reader = {
		.graph = graph,
		.catalog = { graph, &reader.records, &reader.symbols },
		.roots = { &reader.catalog },
		.objects = { &reader.catalog, values },
		.strings = { &reader.catalog },
	};
	int error = read_dump(&reader, path, has_late_classes, jvm, fault);

	free(reader.samples.items);
	hprof_strings_free(&reader.strings);
	hprof_objects_free(&reader.objects);
	hprof_roots_free(&reader.roots);
	hprof_catalog_free(&reader.catalog);
	hprof_symbols_free(&reader.symbols);
	hprof_records_close(&reader.records);
	return error;
}

int hprof_fill(struct graph *graph, const char *path, struct object_values *values,
	       struct observation *jvm, struct fault *fault)
{
	struct workspace *workspace = graph->workspace;

	if (values)
		values->is_big_endian = true;

	int error = read_once(graph, path, values, false, jvm, fault);

	if (error == LATE_CLASS) {
		graph_free(graph);
		error = graph_init(graph, workspace)
				?: read_once(graph, path, values, true, jvm, fault);
	}
	graph->reading.tries = 1;
	return error;
}
