// SPDX-License-Identifier: MIT
#include <errno.h>

#include "model/text.h"
#include "user/hprof/id_map.h"
#include "user/hprof/writer.h"

#define NO_LINE UINT32_MAX

/* The symbols of each frame. They follow one that is empty, and precede the threads' names. */
enum {
	SYMBOL_CLASS,
	SYMBOL_METHOD,
	SYMBOL_FILE,
	FRAME_SYMBOLS
};

static uint64_t frame_symbol(const struct hprof_writer *writer, size_t frame, int which)
{
	return writer->thread_symbols + 1 + frame * FRAME_SYMBOLS + which;
}

/* Returns the method's own name. */
static const char *split_method(const struct root_frame *frame, char class[CLASS_NAME_BYTES])
{
	const char *dot = strrchr(frame->method, '.');

	text_copy(class, min64(dot ? dot - frame->method + 1 : 1, CLASS_NAME_BYTES), frame->method);
	return dot ? dot + 1 : frame->method;
}

void hprof_writer_name_threads(struct hprof_writer *writer)
{
	const struct roots *roots = &writer->graph->roots;
	char class[CLASS_NAME_BYTES];

	writer->thread_symbols = hprof_output_symbol(writer->output, "");
	for (size_t i = 0; i < roots->frames.count; i++) {
		const char *method = split_method(&roots->frames.items[i], class);

		hprof_writer_name_class(writer, class);
		hprof_output_symbol(writer->output, method);
		hprof_output_symbol(writer->output, roots->frames.items[i].file ?: "");
	}
	for (size_t i = 0; i < roots->threads.count; i++)
		hprof_output_symbol(writer->output, roots->threads.items[i].name);
}

static uint64_t hash_of(const char *name)
{
	return text_hash(name, strlen(name));
}

/* Finds each frame's class by its name. One that is not in the dump is loaded, but not dumped. */
static bool find_serials(struct hprof_writer *writer, uint32_t *serials)
{
	const struct graph *graph = writer->graph;
	uint32_t last_serial = graph->classes.list.count + 1;
	struct id_map by_name = { 0 };
	char class[CLASS_NAME_BYTES];
	bool has_memory = true;

	for (size_t i = 0; i < graph->classes.list.count && has_memory; i++)
		has_memory =
			!writer->classes[i].id ||
			id_map_add(&by_name, hash_of(graph->classes.list.items[i].name), i + 1);
	for (size_t i = 0; i < graph->roots.frames.count; i++) {
		split_method(&graph->roots.frames.items[i], class);
		serials[i] = id_map_get(&by_name, hash_of(class), 0);
		if (serials[i])
			continue;
		serials[i] = ++last_serial;
		hprof_writer_load_class(writer, serials[i], hprof_writer_unused_id(writer),
					frame_symbol(writer, i, SYMBOL_CLASS));
	}
	free(by_name.entries.items);
	return has_memory;
}

static void write_frame(const struct hprof_writer *writer, size_t index, uint32_t class)
{
	struct hprof_output *output = writer->output;
	int64_t line = writer->graph->roots.frames.items[index].line;

	hprof_output_record(output, HPROF_FRAME, 4 * HPROF_ID_BYTES + 8);
	hprof_output_id(output, index + 1);
	hprof_output_id(output, frame_symbol(writer, index, SYMBOL_METHOD));
	hprof_output_id(output, writer->thread_symbols);
	hprof_output_id(output, frame_symbol(writer, index, SYMBOL_FILE));
	hprof_output_number(output, class, 4);
	hprof_output_number(output, line > 0 ? (uint64_t)line : NO_LINE, 4);
}

static void write_trace(struct hprof_output *output, uint32_t serial,
			const struct root_thread *thread)
{
	hprof_output_record(output, HPROF_TRACE, 12 + thread->frame_count * HPROF_ID_BYTES);
	hprof_output_number(output, HPROF_EMPTY_TRACE + serial, 4);
	hprof_output_number(output, serial, 4);
	hprof_output_number(output, thread->frame_count, 4);
	for (uint32_t i = 0; i < thread->frame_count; i++)
		hprof_output_id(output, thread->first_frame + i + 1);
}

/* This record keeps a thread's name where the values are blanked. */
static void write_start(const struct hprof_writer *writer, uint32_t index)
{
	const struct roots *roots = &writer->graph->roots;
	struct hprof_output *output = writer->output;

	hprof_output_record(output, HPROF_START_THREAD, 8 + 4 * HPROF_ID_BYTES);
	hprof_output_number(output, index + 1, 4);
	hprof_output_id(output, roots->threads.items[index].address);
	hprof_output_number(output, HPROF_EMPTY_TRACE + index + 1, 4);
	hprof_output_id(output, frame_symbol(writer, roots->frames.count, 0) + index);
	hprof_output_id(output, writer->thread_symbols); /* its group */
	hprof_output_id(output, writer->thread_symbols); /* that group's parent */
}

/* The format knows a thread only by its object. */
static bool has_object(const struct graph *graph, uint32_t thread)
{
	return thread != NO_THREAD &&
	       graph_find(graph, graph->roots.threads.items[thread].address) != NO_NODE;
}

int hprof_writer_trace_threads(struct hprof_writer *writer)
{
	const struct roots *roots = &writer->graph->roots;
	uint32_t *serials = calloc(roots->frames.count + 1, sizeof(*serials));
	bool has_memory = serials && find_serials(writer, serials);

	for (size_t i = 0; i < roots->frames.count && has_memory; i++)
		write_frame(writer, i, serials[i]);
	free(serials);
	write_trace(writer->output, 0, &(struct root_thread){ 0 });
	for (uint32_t i = 0; i < roots->threads.count; i++)
		if (has_object(writer->graph, i))
			write_trace(writer->output, i + 1, &roots->threads.items[i]);
	for (uint32_t i = 0; i < roots->threads.count; i++)
		if (has_object(writer->graph, i))
			write_start(writer, i);
	return has_memory ? 0 : -ENOMEM;
}

/* What follows the id is the leading `bytes` of a thread's serial number and another number. */
static void dump_root(struct hprof_output *output, enum hprof_tag tag, uint64_t address,
		      uint32_t thread, uint32_t number, uint32_t bytes)
{
	uint8_t rest[8];

	hprof_store(rest, thread, 4);
	hprof_store(rest + 4, number, 4);
	hprof_output_record(output, tag, HPROF_ID_BYTES + bytes);
	hprof_output_id(output, address);
	hprof_output_bytes(output, rest, bytes);
}

void hprof_writer_dump_unknown_root(struct hprof_writer *writer, uint64_t address)
{
	dump_root(writer->output, HPROF_ROOT_UNKNOWN, address, 0, 0, 0);
}

static void dump_thread_root(const struct hprof_writer *writer, const struct root *root)
{
	const struct root_thread *thread = &writer->graph->roots.threads.items[root->thread];
	uint32_t depth = root->frame == NO_FRAME ? NO_FRAME : root->frame - thread->first_frame;

	if (root->kind == ROOT_LOCAL || root->kind == ROOT_JNI_LOCAL)
		dump_root(writer->output,
			  root->kind == ROOT_LOCAL ? HPROF_ROOT_JAVA_FRAME : HPROF_ROOT_JNI_LOCAL,
			  root->address, root->thread + 1, depth, 8);
	else if (root->address != thread->address)
		dump_root(writer->output, HPROF_ROOT_THREAD_BLOCK, root->address, root->thread + 1,
			  0, 4);
}

void hprof_writer_dump_roots(struct hprof_writer *writer)
{
	const struct graph *graph = writer->graph;

	for (uint32_t i = 0; i < graph->roots.threads.count; i++)
		if (has_object(graph, i))
			dump_root(writer->output, HPROF_ROOT_THREAD,
				  graph->roots.threads.items[i].address, i + 1,
				  HPROF_EMPTY_TRACE + i + 1, 8);
	for (size_t i = 0; i < graph->roots.list.count; i++) {
		const struct root *root = &graph->roots.list.items[i];

		if (graph_find(graph, root->address) == NO_NODE)
			continue;
		if (root->kind == ROOT_CLASS)
			dump_root(writer->output, HPROF_ROOT_STICKY_CLASS, root->address, 0, 0, 0);
		else if (root->kind == ROOT_JNI_GLOBAL)
			dump_root(writer->output, HPROF_ROOT_JNI_GLOBAL, root->address, 0, 0, 8);
		else if (root->kind != ROOT_VM && has_object(graph, root->thread))
			dump_thread_root(writer, root);
		else
			hprof_writer_dump_unknown_root(writer, root->address);
	}
}
