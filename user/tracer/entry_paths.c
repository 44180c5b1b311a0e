// SPDX-License-Identifier: MIT
#include "user/tracer/entry_paths.h"

#include "model/graph/path_steps.h"
#include "model/text.h"
#include "user/tracer/search_roots.h"

/* The turns that each field gets even if all entries have a path, as there may be a better one. */
#define LEAST_ALLOWANCE 4
/* The search ends when all but one in this many bytes have a path. */
#define UNPLACED_ONE_IN 8
/* So many entries must have a path to stand for others of their kind. */
#define LEAST_HITS 4
/* They must explain one in this many of the others' bytes, given how much was sampled. */
#define EXPLAINED_ONE_IN 8
/* An object whose entries have one in this many of the bytes is sought by its address. */
#define SOUGHT_ONE_IN 16
/* And so are this many of its targets. */
#define PROBES 3
/* Entries with no more bytes may lead to a collection without its array. So many are read. */
#define BARE_BYTES 128
#define MOST_BARE 1024
#define MOST_DEPTH 128

int entry_paths_read(const struct heap_view *heap, const struct young_entry *entry,
		     struct graph_object *object, uint32_t *slot)
{
	struct parsed_object parsed;
	int error = heap_view_read(heap, entry->object, &parsed);

	if (error)
		return error;
	*object = parsed.object;
	if (parsed.class->kind == CLASS_ARRAY) {
		*slot = (entry->slot - entry->object - parsed.class->base_bytes) /
			heap->parser->references->size;
		return *slot < object->length ? 0 : -EFAULT;
	}

	const struct reference_map *maps[] = { &parsed.layout->fields,
					       parsed.mirrored ? &parsed.mirrored->statics : NULL };

	*slot = HIDDEN_SLOT;
	for (size_t i = 0; i < COUNT(maps) && maps[i]; i++)
		for (uint32_t j = 0; j < maps[i]->count; j++)
			if (maps[i]->slots[j].offset == entry->slot - entry->object)
				*slot = maps[i]->slots[j].slot;
	return 0;
}

static uint64_t offset_of(const struct entry_paths *paths, const struct young_entry *entry,
			  uint32_t class)
{
	return heap_view_class(paths->heap, class)->kind == CLASS_ARRAY
		       ? 0
		       : entry->slot - entry->object;
}

static struct entry_kind *kind_of(struct entry_paths *paths, const struct young_entry *entry,
				  uint32_t class)
{
	for (size_t i = 0; i < paths->kind_count; i++)
		if (paths->kinds[i].class == class &&
		    paths->kinds[i].offset == offset_of(paths, entry, class))
			return &paths->kinds[i];
	return NULL;
}

static bool has_path(const struct entry_paths *paths, const struct young_entry *entry)
{
	return !entry->object || field_search_find(paths->search, entry->object) != NO_INDEX ||
	       (paths->is_final && field_search_find(paths->search, entry->target) != NO_INDEX);
}

/* Sets `bytes` for the entries that have a path, and the kinds from a sample of the rest. */
static int sort_entries(struct entry_paths *paths)
{
	struct sampler sampler = sampler_for(paths->total, SAMPLED_ENTRIES);

	paths->kind_count = 0;
	for (size_t i = 0; i < paths->count; i++) {
		if (known(paths->bytes[i]))
			continue;

		const struct young_entry *entry = &paths->entries[i];
		bool is_placed = has_path(paths, entry);
		int64_t bytes = is_placed ? 0 : sampler_take(&sampler, entry->bytes);
		struct graph_object object;
		uint32_t slot;

		paths->bytes[i] = is_placed ? entry->bytes : 0;

		int error = bytes ? entry_paths_read(paths->heap, entry, &object, &slot) : -EFAULT;

		if (error == -EFAULT)
			continue;
		if (error)
			return error;

		struct entry_kind *kind = kind_of(paths, entry, object.class);

		if (kind)
			kind->unplaced += bytes;
		else if (paths->kind_count < COUNT(paths->kinds))
			paths->kinds[paths->kind_count++] =
				(struct entry_kind){ object.class, slot,
						     offset_of(paths, entry, object.class), bytes };
	}
	return 0;
}

/* How many unread objects one that was read stands for. */
static double unread_like(const struct field_search *search, uint32_t node, bool *is_recursive)
{
	uint32_t last_field = NO_INDEX;
	double scale = 1;

	for (int depth = 0; depth < MOST_DEPTH && node != NO_INDEX; depth++) {
		uint32_t field = search->nodes.items[node].field;
		double own = field == last_field ? 1 : field_search_scale(search, field);

		if (search->nodes.items[node].is_near)
			return 0;
		/* What waits to be read does not show the size of a tree. */
		*is_recursive |= own > 1.25 && search->fields.items[field].is_recursive;
		scale *= own;
		last_field = field;
		node = search->nodes.items[node].referrers[0].node;
	}
	return scale - 1;
}

/* The kind of an entry that has a path, if others of that kind have none; else NULL. */
static struct entry_kind *as_hit(struct entry_paths *paths, const struct young_entry *entry,
				 double *explained)
{
	const struct field_search *search = paths->search;
	uint32_t node = entry->object ? field_search_find(search, entry->object) : NO_INDEX;
	struct entry_kind *kind =
		node == NO_INDEX ? NULL : kind_of(paths, entry, search->nodes.items[node].class);

	if (kind)
		*explained = (double)entry->bytes * unread_like(search, node, &kind->is_recursive);
	return kind && *explained > 0 ? kind : NULL;
}

static bool is_explained(const struct entry_kind *kind)
{
	return kind->hits >= LEAST_HITS &&
	       (kind->is_recursive || kind->explained * EXPLAINED_ONE_IN >= (double)kind->unplaced);
}

/* Where the search has a fair sample of a kind, that sample gets the bytes of the rest. */
static void extrapolate(struct entry_paths *paths)
{
	double explained;

	for (size_t i = 0; i < paths->count && paths->kind_count; i++) {
		struct entry_kind *kind = as_hit(paths, &paths->entries[i], &explained);

		if (kind) {
			kind->hits++;
			kind->explained += explained;
		}
	}
	for (size_t i = 0; i < paths->count && paths->kind_count; i++) {
		const struct entry_kind *kind = as_hit(paths, &paths->entries[i], &explained);

		if (kind && is_explained(kind))
			paths->bytes[i] +=
				(int64_t)((double)kind->unplaced * explained / kind->explained);
	}
}

/* Has the search favour the kinds that lack a path, and returns their bytes. */
static int64_t want_unplaced(struct entry_paths *paths)
{
	struct field_search *search = paths->search;
	int64_t unplaced = 0;

	search->wanted_count = 0;
	for (size_t i = 0; i < paths->kind_count; i++) {
		const struct entry_kind *kind = &paths->kinds[i];

		if (is_explained(kind))
			continue;
		unplaced += kind->unplaced;
		if (kind->unplaced * 2 * MOST_WANTED > paths->total &&
		    search->wanted_count < MOST_WANTED)
			search->wanted[search->wanted_count++] = kind->class;
	}
	return unplaced;
}

/*
 * An array that a collection has outgrown stays in old for a while, and still refers to the same
 * elements. So an object without a path is as good as placed if most of its targets have one.
 */
static void seek_object(struct entry_paths *paths, size_t first, size_t end, int64_t bytes)
{
	const struct young_entry *entries = paths->entries;
	size_t hits = 0;
	size_t found = 0;

	sought_objects_add(&paths->search->sought, entries[first].object);
	if (end - first < PROBES)
		return;
	for (size_t i = 0; i < PROBES; i++) {
		uint64_t target =
			entries[first + (2 * i + 1) * (end - first) / (2 * PROBES)].target;

		if (field_search_find(paths->search, target) == NO_INDEX)
			sought_objects_add(&paths->search->sought, target);
		else
			hits++;
	}
	if (2 * hits <= PROBES)
		return;
	for (size_t i = first; i < end; i++)
		found += field_search_find(paths->search, entries[i].target) != NO_INDEX;
	for (size_t i = first; i < end; i++)
		paths->bytes[i] = field_search_find(paths->search, entries[i].target) == NO_INDEX
					  ? 0
					  : bytes / max64((int64_t)found, 1);
}

/* Sets `bytes` for the entries of objects that it places, and to UNKNOWN for all others. */
static void seek_large_objects(struct entry_paths *paths)
{
	const struct young_entry *entries = paths->entries;
	int64_t bytes = 0;

	paths->search->sought = (struct sought_objects){ 0 };
	for (size_t i = 0, first = 0; i < paths->count; i++) {
		paths->bytes[i] = UNKNOWN;
		bytes += entries[i].bytes;
		if (i + 1 < paths->count && entries[i + 1].object == entries[i].object)
			continue;
		if (bytes * SOUGHT_ONE_IN >= paths->total && entries[i].object &&
		    field_search_find(paths->search, entries[i].object) == NO_INDEX)
			seek_object(paths, first, i + 1, bytes);
		bytes = 0;
		first = i + 1;
	}
}

static bool refers_to_sought(const struct entry_paths *paths, uint64_t address)
{
	const struct object_parser *parser = paths->heap->parser;
	const struct sought_objects *sought = &paths->search->sought;
	struct parsed_object parsed;

	if (heap_view_read(paths->heap, address, &parsed))
		return false;
	for (size_t i = 0; i < parser->edges.count; i++)
		for (size_t j = 0; j < sought->count; j++)
			if (parser->edges.items[i].target == sought->addresses[j] &&
			    !heap_ranges_have(&paths->heap->ranges->young, sought->addresses[j]))
				return true;
	return false;
}

/* A young list or map with a humongous array has next to no bytes, but the path runs through it. */
static void find_owner(struct entry_paths *paths)
{
	uint32_t slot;

	paths->has_sought_owner = true;
	for (size_t i = 0, reads = 0; i < paths->all_count && reads < MOST_BARE; i++) {
		const struct young_entry *entry = &paths->all[i];

		/* An array's entries come in runs. */
		if (!entry->object || entry->bytes > BARE_BYTES ||
		    (i && entry[-1].object == entry->object && entry->slot - entry->object > KB))
			continue;
		reads++;
		if (refers_to_sought(paths, entry->target) &&
		    !entry_paths_read(paths->heap, entry, &paths->owner, &slot))
			return;
	}
}

static void want_owner(struct entry_paths *paths)
{
	struct field_search *search = paths->search;

	if (!search->sought.count || search->allowance < 2)
		return;
	if (!paths->has_sought_owner)
		find_owner(paths);
	if (!paths->owner.address || search->wanted_count == MOST_WANTED)
		return;
	sought_objects_add(&search->sought, paths->owner.address);
	search->wanted[search->wanted_count++] = paths->owner.class;
}

/* Sets `is_placed` to whether nearly all bytes have a path. */
static int take_stock(struct entry_paths *paths, bool *is_placed)
{
	seek_large_objects(paths);

	int error = sort_entries(paths);

	if (error)
		return error;
	extrapolate(paths);
	*is_placed = want_unplaced(paths) * UNPLACED_ONE_IN <= paths->total;
	want_owner(paths);
	return 0;
}

int entry_paths_find(struct entry_paths *paths, int64_t deadline_ns)
{
	struct field_search *search = paths->search;
	bool is_placed = false;
	int ending = search_roots_start(search) ?: take_stock(paths, &is_placed);

	while (!ending) {
		ending = field_search_run(search, deadline_ns) ?: take_stock(paths, &is_placed);
		if (!ending && is_placed && search->allowance >= LEAST_ALLOWANCE)
			return 0;
		ending = ending ?: field_search_widen(search) ?: field_search_seek(search, deadline_ns);
	}
	if (ending != -ETIMEDOUT && ending != -ENOENT)
		return ending;
	paths->is_final = true;
	return take_stock(paths, &is_placed) ?: ending;
}

void entry_paths_prefer_unplaced(const struct entry_paths *paths, struct held *held)
{
	for (size_t i = 0; i < paths->kind_count; i++) {
		const struct entry_kind *kind = &paths->kinds[i];

		if (is_explained(kind) || kind->unplaced <= known_or(held->bytes, 0))
			continue;

		const struct java_class *class = heap_view_class(paths->heap, kind->class);

		*held = (struct held){ kind->unplaced };
		if (!class->loader || class->kind == CLASS_ARRAY)
			continue;
		TEXT_ADD(held->path, "unknown root%c", PATH_SEPARATOR);
		path_text_add_field(held->path, paths->heap->parser->classes, class, kind->slot);
	}
	held->bytes = held->path[0] ? held->bytes : UNKNOWN;
}
