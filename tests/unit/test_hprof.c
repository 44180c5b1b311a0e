// SPDX-License-Identifier: MIT
#include "tests/unit/unit.h"

#include <zlib.h>

#include "model/graph/summarize.h"
#include "tests/unit/plain_workspace.h"
#include "tests/unit/scratch.h"
#include "tests/unit/small_dump.h"
#include "user/hprof/hprof.h"

#define SMALL_BYTES 4096
/* Ten others, and a mirror for each class. */
#define REACHABLE (10 + DUMP_CLASSES)

struct reading_of_dump {
	struct plain_workspace plain;
	struct graph graph;
	struct observation jvm;
	struct heap_summary summary;
	struct fault fault;
};

static struct small_dump build(struct small_dump dump)
{
	dump.id_bytes = dump.id_bytes ?: 8;
	dump.bytes = malloc(SMALL_BYTES + dump.padding_arrays * (dump.padding_bytes + 32UL));
	assert_non_null(dump.bytes);
	dump_build(&dump);
	return dump;
}

static const char *store(const void *bytes, size_t size)
{
	FILE *file = fopen(scratch_path("dump"), "w");

	assert_int_equal(fwrite(bytes, 1, size, file), size);
	fclose(file);
	return scratch_path("dump");
}

static const char *store_gzip(const uint8_t *bytes, size_t size, size_t member_bytes)
{
	for (size_t at = 0; at < size; at += member_bytes) {
		gzFile file = gzopen(scratch_path("dump"), at ? "ab1" : "wb1");

		gzwrite(file, bytes + at, min64((int64_t)member_bytes, (int64_t)(size - at)));
		gzclose(file);
	}
	return scratch_path("dump");
}

static void begin(struct reading_of_dump *read)
{
	*read = (struct reading_of_dump){ 0 };
	assert_int_equal(graph_init(&read->graph, plain_workspace_init(&read->plain, 2)), 0);
}

static int read_dump(struct reading_of_dump *read, const char *path, struct object_values *values)
{
	begin(read);
	return hprof_fill(&read->graph, path, values, &read->jvm, &read->fault)
		       ?: graph_summarize(&read->graph, NULL, &read->summary);
}

static void end(struct reading_of_dump *read)
{
	heap_summary_free(&read->summary);
	graph_free(&read->graph);
	assert_int_equal(read->plain.bytes, 0);
}

static struct heap_class class_row(const struct reading_of_dump *read, const char *name)
{
	for (size_t i = 0; i < read->summary.classes.count; i++)
		if (!strcmp(read->summary.classes.items[i].name, name))
			return read->summary.classes.items[i];
	return (struct heap_class){ 0 };
}

static struct root root_of(const struct graph *graph, uint64_t address)
{
	for (size_t i = 0; i < graph->roots.list.count; i++)
		if (graph->roots.list.items[i].address == address)
			return graph->roots.list.items[i];
	return (struct root){ 0 };
}

static void assert_whole(const char *path)
{
	struct reading_of_dump read;
	const struct roots *roots = &read.graph.roots;

	assert_true(hprof_is(path));
	assert_int_equal(read_dump(&read, path, NULL), 0);
	assert_int_equal(read.graph.reading.quality, HEAP_EXACT);
	assert_int_equal(read.graph.reading.unresolved, 0);
	assert_int_equal(read.jvm.time_ns, 1700000000 * SECOND);
	assert_int_equal(read.summary.totals.reachable.objects, REACHABLE);
	assert_int_equal(class_row(&read, "shop.Node").reachable.bytes, 3 * 24);
	assert_int_equal(class_row(&read, "shop.Node").weak.objects, 1);

	struct root local = root_of(&read.graph, DUMP_LOCAL_NODE);

	assert_int_equal(local.kind, ROOT_LOCAL);
	assert_string_equal(roots->threads.items[local.thread].name, "batch");
	assert_string_equal(roots->frames.items[local.frame].method, "shop.Node.run");
	assert_int_equal(roots->frames.items[local.frame].line, 42);
	end(&read);
}

TEST(a_dump_gives_its_objects_and_roots_with_ids_of_either_size)
{
	for (int id_bytes = 4; id_bytes <= 8; id_bytes += 4) {
		struct small_dump dump = build((struct small_dump){ .id_bytes = id_bytes });

		assert_whole(store(dump.bytes, dump.size));
		free(dump.bytes);
	}
}

TEST(classes_may_follow_any_number_of_objects)
{
	/* With no other classes, the first objects alone would suggest an alignment of 16. */
	for (int classes = 0; classes <= 40; classes += 40) {
		struct small_dump dump = build((struct small_dump){ .padding_arrays = 40000,
								    .padding_classes = classes,
								    .has_late_classes = true });

		assert_whole(store(dump.bytes, dump.size));
		free(dump.bytes);
	}
}

TEST(a_threads_name_is_found_far_apart_in_a_gzip_file)
{
	struct small_dump dump =
		build((struct small_dump){ .padding_arrays = 20, .padding_bytes = MB });

	assert_whole(store_gzip(dump.bytes, dump.size, dump.size));
	assert_whole(store_gzip(dump.bytes, dump.size, MB));
	free(dump.bytes);
}

static void assert_partial(const char *path, const char *why, uint32_t *nodes)
{
	struct reading_of_dump read;
	const struct heap_totals *totals = &read.summary.totals;

	if (read_dump(&read, path, NULL)) {
		assert_int_equal(*nodes, 0);
		assert_true(strstr(read.fault.text, why) ||
			    strstr(read.fault.text, "HPROF header"));
	} else {
		assert_int_equal(totals->reading.quality, HEAP_PARTIAL);
		assert_non_null(strstr(totals->reading.why, why));
		assert_true(read.graph.node_count >= *nodes);
		*nodes = read.graph.node_count;
		assert_int_equal(totals->reachable.objects + totals->weak.objects, *nodes);
	}
	end(&read);
}

TEST(a_dump_that_is_cut_at_any_byte_keeps_what_came_before)
{
	struct small_dump dump = build((struct small_dump){ 0 });
	uint32_t nodes = 0;
	char why[64];

	for (size_t size = 0; size < dump.size; size++) {
		snprintf(why, sizeof(why), "cut off at byte %zu", size);
		assert_partial(store(dump.bytes, size), why, &nodes);
	}
	assert_int_equal(nodes, REACHABLE + 2);
	free(dump.bytes);
}

TEST(gzip_that_is_cut_at_any_byte_is_never_taken_for_whole)
{
	struct small_dump dump = build((struct small_dump){ 0 });
	FILE *file = fopen(store_gzip(dump.bytes, dump.size, dump.size), "r");
	size_t whole = fread(dump.bytes, 1, SMALL_BYTES, file);
	uint32_t nodes = 0;

	fclose(file);
	for (size_t size = 0; size < whole; size++)
		assert_partial(store(dump.bytes, size), "the gzip data breaks off", &nodes);
	dump.bytes[whole - 6] ^= 1;
	assert_partial(store(dump.bytes, whole), "the gzip data is damaged", &nodes);
	assert_int_equal(nodes, REACHABLE + 2);
	free(dump.bytes);
}

TEST(without_its_roots_a_dump_has_its_threads_and_few_unknown_roots)
{
	struct small_dump dump = build((struct small_dump){ .has_open_segment = true });
	struct reading_of_dump read;

	assert_int_equal(read_dump(&read, store(dump.bytes, dump.size), NULL), 0);
	assert_int_equal(read.graph.reading.quality, HEAP_PARTIAL);
	assert_string_equal(read.graph.roots.threads.items[0].name, "batch");
	assert_int_equal(root_of(&read.graph, DUMP_LOCAL_NODE).kind, ROOT_UNKNOWN);
	assert_int_equal(root_of(&read.graph, DUMP_GARBAGE).kind, ROOT_UNKNOWN);
	/* It comes first by address, but the local holds it. */
	assert_int_equal(root_of(&read.graph, DUMP_PLUGIN_CLASS).address, 0);
	assert_int_equal(class_row(&read, "shop.Node").weak.objects, 1);
	end(&read);
	free(dump.bytes);
}

TEST(damage_is_named_with_its_offset_and_loses_only_its_segment)
{
	static const struct {
		size_t at; /* in the first object, a byte[] */
		uint8_t byte;
		const char *cause;
	} cases[] = {
		{ 0, 0x77, "a record's tag is unknown" },
		{ 8, 0x01, "an object's id is not an address" },
		{ 13, 0xff, "an object is longer than its segment" },
		{ 17, 0x02, "a type is unknown" },
	};

	for (size_t i = 0; i < COUNT(cases); i++) {
		struct small_dump dump = build((struct small_dump){ .padding_arrays = 1 });
		size_t offset = dump.objects_start + 23;
		struct reading_of_dump read;
		char why[128];

		dump.bytes[offset + cases[i].at] = cases[i].byte;
		snprintf(why, sizeof(why), "the dump is damaged at byte %zu: %s", offset,
			 cases[i].cause);
		assert_int_equal(read_dump(&read, store(dump.bytes, dump.size), NULL), 0);
		assert_string_equal(read.graph.reading.why, why);
		assert_int_equal(root_of(&read.graph, DUMP_LOCAL_NODE).kind, ROOT_LOCAL);
		end(&read);
		free(dump.bytes);
	}
}

static const char *write_dump(const struct graph *graph, const struct object_values *values)
{
	FILE *out = fopen(scratch_path("ours"), "w");
	struct fault fault;

	assert_int_equal(hprof_write(out, graph, values, 1700000000 * SECOND, &fault), 0);
	fclose(out);
	return scratch_path("ours");
}

static bool has_bytes(const char *path, const char *bytes)
{
	FILE *file = fopen(path, "r");
	char contents[2 * SMALL_BYTES];
	size_t size = fread(contents, 1, sizeof(contents), file);

	fclose(file);
	return memmem(contents, size, bytes, strlen(bytes));
}

TEST(our_dump_reads_back_and_has_values_only_when_they_are_given)
{
	struct small_dump dump = build((struct small_dump){ 0 });
	struct reading_of_dump read;
	struct object_values values;

	assert_int_equal(object_values_open(&values, scratch_path(""), &read.fault), 0);
	assert_int_equal(read_dump(&read, store(dump.bytes, dump.size), &values), 0);
	for (int reveals = 0; reveals < 2; reveals++) {
		const char *path = write_dump(&read.graph, reveals ? &values : NULL);

		assert_int_equal(has_bytes(path, "\x11\x22\x33\x44\x55\x66\x77\x88"), reveals);
		assert_int_equal(has_bytes(path, "\x11\x22\x33\x44\x55\x66\x77\x89"), reveals);
		assert_int_equal(has_bytes(path, "\x05\x08"
						 "batch"),
				 reveals);

		struct reading_of_dump back;

		assert_int_equal(read_dump(&back, path, NULL), 0);
		/* byte[] now has a record, and so a mirror. */
		assert_int_equal(back.summary.totals.reachable.objects, REACHABLE + 1);
		assert_int_equal(class_row(&back, "shop.Node").retained,
				 class_row(&read, "shop.Node").retained);
		assert_string_equal(back.graph.roots.threads.items[0].name, "batch");
		assert_string_equal(back.graph.roots.frames.items[0].method, "shop.Node.run");
		end(&back);
	}
	object_values_close(&values);
	end(&read);
	free(dump.bytes);
}

static uint32_t add_class(struct graph *graph, const char *name, enum class_kind kind,
			  enum java_type element_type)
{
	struct java_class *class = ARRAY_APPEND(&graph->classes.list);

	if (!class)
		abort();
	*class = (struct java_class){
		strdup(name),	   kind, NO_CLASS, .base_bytes = 16, .element_type = element_type,
		.element_bytes = 8
	};
	return graph->classes.list.count - 1;
}

TEST(hidden_references_and_arrays_longer_than_a_segment_read_back)
{
	const uint64_t holder = 0x1000, array = 0x2000, last = 0x1000000;
	const uint32_t length = MB;
	struct reading_of_dump written, back;
	struct graph *graph = &written.graph;

	begin(&written);

	uint32_t plain = add_class(graph, "shop.Holder", CLASS_INSTANCE, 0);
	uint32_t table = add_class(graph, "shop.Holder[]", CLASS_ARRAY, JAVA_REFERENCE);

	graph_add(graph, &(struct graph_object){ holder, plain }, NULL, 0);
	graph_add(graph, &(struct graph_object){ array, table, length },
		  &(struct graph_edge){ length - 1, last }, 1);
	graph_add(graph, &(struct graph_object){ last, plain }, NULL, 0);
	roots_link(&graph->roots, holder, array);
	roots_add(&graph->roots, (struct root){ holder, ROOT_JNI_GLOBAL, NO_THREAD, NO_FRAME });
	assert_int_equal(graph_finish(graph), 0);
	assert_int_equal(read_dump(&back, write_dump(graph, NULL), NULL), 0);
	assert_int_equal(back.graph.reading.quality, HEAP_EXACT);
	assert_int_equal(class_row(&back, "shop.Holder").reachable.objects, 2);
	assert_int_equal(class_row(&back, "shop.Holder").retained,
			 2 * 16 + class_row(&back, "shop.Holder[]").reachable.bytes);
	assert_int_equal(class_row(&back, "<references>[]").reachable.objects, 0);
	end(&back);

	FILE *full = fopen("/dev/full", "w");

	assert_int_equal(hprof_write(full, graph, NULL, 0, &written.fault), -ENOSPC);
	assert_non_null(strstr(written.fault.text, "No space left"));
	fclose(full);
	end(&written);
}

TEST(reading_ends_cleanly_when_it_is_cancelled_or_memory_runs_out)
{
	struct small_dump dump = build((struct small_dump){ .has_open_segment = true });
	const char *path = store(dump.bytes, dump.size);

	for (int is_memory = 0; is_memory < 2; is_memory++) {
		for (int left = 0, error = -1; error; left++) {
			struct reading_of_dump read;

			begin(&read);
			*(is_memory ? &read.plain.allocations_left : &read.plain.reports_left) =
				left;
			error = hprof_fill(&read.graph, path, NULL, &read.jvm, &read.fault);
			if (error || !left)
				assert_int_equal(error, is_memory ? -ENOMEM : -ECANCELED);
			end(&read);
		}
	}
	free(dump.bytes);
}
