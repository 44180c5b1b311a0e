// SPDX-License-Identifier: MIT
#include "user/hprof/dump_roots.h"

#include "model/text.h"

#define NO_TRACE UINT32_MAX

/* Returns its index, or NO_VALUE without memory. */
static uint32_t keep_frame(struct hprof_roots *roots, const struct dumped_frame *frame)
{
	uint64_t hash = text_hash((const char *)frame, sizeof(*frame));
	uint32_t index = key_table_get(&roots->frames_by_hash, hash);

	if (index != NO_VALUE)
		return index;

	struct dumped_frame *kept = ARRAY_APPEND(&roots->frames);

	if (!kept)
		return NO_VALUE;
	*kept = *frame;
	index = roots->frames.count - 1;
	hprof_symbols_want(roots->catalog->symbols, roots->catalog->records, frame->method);
	hprof_symbols_want(roots->catalog->symbols, roots->catalog->records, frame->file);
	return key_table_put(&roots->frames_by_hash, hash, index) ? NO_VALUE : index;
}

static bool take_frame(struct hprof_roots *roots, struct hprof_record *record)
{
	uint32_t id_bytes = roots->catalog->records->id_bytes;
	const uint8_t *at = hprof_records_take(roots->catalog->records, record, 4 * id_bytes + 8);
	struct dumped_frame frame;

	if (!at)
		return true;

	uint64_t id = hprof_number(&at, id_bytes);

	frame.method = hprof_number(&at, id_bytes);
	at += id_bytes; /* its signature */
	frame.file = hprof_number(&at, id_bytes);
	frame.class = hprof_number(&at, 4);
	frame.line = (int32_t)hprof_number(&at, 4);

	uint32_t index = keep_frame(roots, &frame);

	return index != NO_VALUE && id_map_add(&roots->frames_by_id, id, index);
}

static bool take_trace(struct hprof_roots *roots, struct hprof_record *record)
{
	struct hprof_records *records = roots->catalog->records;
	const uint8_t *at = hprof_records_take(records, record, 12);
	struct dumped_trace *trace = at ? ARRAY_APPEND(&roots->traces) : NULL;

	if (!trace)
		return !at;

	uint32_t serial = hprof_number_at(at, 4), count = hprof_number_at(at + 8, 4);

	*trace = (struct dumped_trace){ roots->frame_ids.count, 0, NO_FRAME };
	while (trace->count < count &&
	       (at = hprof_records_take(records, record, records->id_bytes))) {
		uint64_t *id = ARRAY_APPEND(&roots->frame_ids);

		if (!id)
			return false;
		*id = hprof_number_at(at, records->id_bytes);
		trace->count++;
	}
	return id_map_add(&roots->traces_by_serial, serial, roots->traces.count - 1);
}

static bool take_thread_start(struct hprof_roots *roots, struct hprof_record *record)
{
	struct hprof_records *records = roots->catalog->records;
	const uint8_t *at = hprof_records_take(records, record, 8 + 2 * records->id_bytes);

	if (!at)
		return true;

	uint64_t name = hprof_number_at(at + 8 + records->id_bytes, records->id_bytes);

	hprof_symbols_want(roots->catalog->symbols, records, name);
	return id_map_add(&roots->names_by_serial, hprof_number_at(at, 4), name);
}

static bool add_root(struct hprof_roots *roots, enum root_kind kind,
		     const struct hprof_record *record)
{
	struct root root = { record->id, kind, record->thread, record->frame };

	return !hprof_is_address(root.address) || roots_add(&roots->catalog->graph->roots, root);
}

static bool add_thread(struct hprof_roots *roots, struct hprof_record *record)
{
	if (roots->threads.count == HPROF_MOST_THREADS) {
		roots->catalog->records->error = -E2BIG;
		return true;
	}

	struct dumped_thread *thread = ARRAY_APPEND(&roots->threads);

	if (!thread)
		return false;
	*thread = (struct dumped_thread){ record->id, record->thread, record->frame };
	record->frame = NO_FRAME;
	return add_root(roots, ROOT_THREAD, record);
}

static bool take(struct hprof_roots *roots, struct hprof_record *record)
{
	switch (record->tag) {
	case HPROF_FRAME:
		return take_frame(roots, record);
	case HPROF_TRACE:
		return take_trace(roots, record);
	case HPROF_START_THREAD:
		return take_thread_start(roots, record);
	case HPROF_ROOT_THREAD:
		return add_thread(roots, record);
	case HPROF_ROOT_THREAD_BLOCK:
		return add_root(roots, ROOT_THREAD, record);
	case HPROF_ROOT_JNI_GLOBAL:
		return add_root(roots, ROOT_JNI_GLOBAL, record);
	case HPROF_ROOT_JNI_LOCAL:
	case HPROF_ROOT_NATIVE_STACK:
		return add_root(roots, ROOT_JNI_LOCAL, record);
	case HPROF_ROOT_JAVA_FRAME:
		return add_root(roots, ROOT_LOCAL, record);
	case HPROF_ROOT_STICKY_CLASS:
		return add_root(roots, ROOT_CLASS, record);
	case HPROF_ROOT_MONITOR:
	case HPROF_ROOT_UNKNOWN:
		return add_root(roots, ROOT_VM, record);
	default:
		return true;
	}
}

void hprof_roots_take(struct hprof_roots *roots, struct hprof_record *record)
{
	hprof_records_allocated(roots->catalog->records, take(roots, record));
}

void hprof_roots_add_thread(struct hprof_roots *roots, uint64_t address)
{
	hprof_roots_take(roots, &(struct hprof_record){ .tag = HPROF_ROOT_THREAD,
							.id = address,
							.thread = roots->threads.count,
							.frame = NO_TRACE });
}

static bool resolve_frame(struct hprof_roots *roots, uint64_t index)
{
	struct hprof_catalog *catalog = roots->catalog;
	struct dumped_frame dumped =
		index == NO_VALUE ? (struct dumped_frame){ 0 } : roots->frames.items[index];
	const char *file = hprof_symbols_text(catalog->symbols, dumped.file, "");
	struct root_frame *frame = ARRAY_APPEND(&catalog->graph->roots.frames);
	char method[2 * CLASS_NAME_BYTES];

	if (!frame)
		return false;
	hprof_catalog_spell(catalog, id_map_get(&catalog->names_by_serial, dumped.class, 0),
			    method);
	TEXT_ADD(method, ".%s", hprof_symbols_text(catalog->symbols, dumped.method, "?"));
	*frame = (struct root_frame){ strdup(method), *file ? strdup(file) : NULL,
				      dumped.line > 0 ? dumped.line : UNKNOWN };
	return frame->method;
}

static bool resolve_trace(struct hprof_roots *roots, struct dumped_trace *trace)
{
	uint64_t *frames = roots->frame_ids.items + trace->first;

	for (uint32_t i = 0; i < trace->count; i++)
		frames[i] = id_map_get(&roots->frames_by_id, frames[i], NO_VALUE);

	uint64_t hash = text_hash((const char *)frames, trace->count * sizeof(*frames));
	uint32_t same = key_table_get(&roots->traces_by_hash, hash);

	if (same != NO_VALUE && roots->traces.items[same].count == trace->count) {
		trace->first_frame = roots->traces.items[same].first_frame;
		return true;
	}
	trace->first_frame = roots->catalog->graph->roots.frames.count;
	for (uint32_t i = 0; i < trace->count; i++)
		if (!resolve_frame(roots, frames[i]))
			return false;
	return !key_table_put(&roots->traces_by_hash, hash, trace - roots->traces.items);
}

static bool resolve_thread(struct hprof_roots *roots, const struct dumped_thread *dumped)
{
	struct roots *resolved = &roots->catalog->graph->roots;
	const struct id_entry *name = id_map_find(&roots->names_by_serial, dumped->serial);
	const struct id_entry *entry = id_map_find(&roots->traces_by_serial, dumped->trace);
	struct root_thread *thread = ARRAY_APPEND(&resolved->threads);

	if (!thread)
		return false;
	*thread = (struct root_thread){ dumped->address };
	if (name)
		TEXT_COPY(thread->name,
			  hprof_symbols_text(roots->catalog->symbols, name->value, ""));

	struct dumped_trace *trace = entry ? &roots->traces.items[entry->value] : NULL;

	if (!trace || !trace->count)
		return true;
	if (trace->first_frame == NO_FRAME && !resolve_trace(roots, trace))
		return false;
	thread->first_frame = trace->first_frame;
	thread->frame_count = trace->count;
	return true;
}

static void resolve_root(struct hprof_catalog *catalog, struct id_map *threads, struct root *root)
{
	struct graph *graph = catalog->graph;
	uint32_t class =
		root->kind == ROOT_CLASS ? hprof_catalog_find(catalog, root->address) : NO_CLASS;

	if (class != NO_CLASS)
		graph->classes.list.items[class].is_permanent = true;
	if (root->thread != NO_THREAD)
		root->thread = id_map_get(threads, root->thread, NO_THREAD);

	const struct root_thread *thread =
		root->thread == NO_THREAD ? NULL : &graph->roots.threads.items[root->thread];

	root->frame = thread && root->frame < thread->frame_count
			      ? thread->first_frame + root->frame
			      : NO_FRAME;
}

int hprof_roots_resolve(struct hprof_roots *roots)
{
	struct graph *graph = roots->catalog->graph;
	struct id_map threads = { 0 };
	bool has_memory = true;

	for (size_t i = 0; i < roots->threads.count && has_memory; i++)
		has_memory = resolve_thread(roots, &roots->threads.items[i]) &&
			     id_map_add(&threads, roots->threads.items[i].serial, i);
	for (size_t i = 0; i < graph->roots.list.count && has_memory; i++)
		resolve_root(roots->catalog, &threads, &graph->roots.list.items[i]);
	for (size_t i = 0; i < graph->classes.list.count && has_memory; i++) {
		const struct java_class *class = &graph->classes.list.items[i];

		if (class->is_permanent)
			has_memory =
				roots_add(&graph->roots, (struct root){ class->mirror, ROOT_CLASS,
									NO_THREAD, NO_FRAME });
	}
	free(threads.entries.items);
	return has_memory ? 0 : -ENOMEM;
}

void hprof_roots_free(struct hprof_roots *roots)
{
	free(roots->frames.items);
	free(roots->frames_by_id.entries.items);
	free(roots->frames_by_hash.slots);
	free(roots->traces_by_hash.slots);
	free(roots->frame_ids.items);
	free(roots->traces.items);
	free(roots->traces_by_serial.entries.items);
	free(roots->threads.items);
	free(roots->names_by_serial.entries.items);
}
