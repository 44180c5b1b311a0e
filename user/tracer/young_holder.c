// SPDX-License-Identifier: MIT
/*
 * A search from the roots finds the old objects that refer into young, or a sample of them. A
 * second one finds where in young the bytes of those entries lie. Together they make a small graph,
 * whose holders are found as in any other.
 */
#include "user/tracer/young_holder.h"

#include "model/graph/path_steps.h"
#include "model/text.h"
#include "user/tracer/partial_graph.h"
#include "user/util/system.h"

#define SAMPLED_ENTRIES 64
/* The turns that each field gets even if all entries have a path, as there may be a better one. */
#define LEAST_ALLOWANCE 4
#define YOUNG_ALLOWANCE 128
/* The search ends when all but one in this many bytes have a path. */
#define UNPLACED_ONE_IN 8
/* So many entries must have a path to stand for others of their kind. */
#define LEAST_HITS 4
/* They must explain one in this many of the others' bytes, given how much was sampled. */
#define EXPLAINED_ONE_IN 8
/* Bytes are passed on to an object in young if they are one in this many of all. */
#define PASSED_ONE_IN 1024
#define MOST_DEPTH 128
/* A search that has taken this long without an answer starts anew. */
#define PATIENCE_NS SECOND

enum start_group {
	GROUP_CLASSES,
	GROUP_THREADS,
	GROUP_OTHERS,
	GROUP_LOCALS, /* and above, by their method */
};

/* The entries from one field of one class. */
struct entry_kind {
	uint32_t class;
	uint32_t slot;
	uint64_t offset;  /* 0 in an array */
	int64_t unplaced; /* the bytes of those that have no path */
	int64_t hits;	  /* those that have one, in a part of the heap that was only sampled */
	double explained; /* the bytes of the unread ones that they stand for */
	bool is_recursive;
};

struct young_holder {
	struct workspace *workspace;
	struct field_search search;
	int64_t old_moves;
	int64_t spent_ns; /* on the search so far */
	bool is_outdated;
};

/* One call. */
struct naming {
	struct field_search *search;
	const struct heap_view *heap;
	const struct young_entry *entries;
	size_t count;
	int64_t *bytes; /* by entry */
	int64_t total;
	struct entry_kind kinds[SAMPLED_ENTRIES];
	size_t kind_count;
};

/* Evenly spaced points in the running sum of some bytes. */
struct sampler {
	int64_t step;
	int64_t until;
};

static struct sampler sampler_for(int64_t total)
{
	int64_t step = total / SAMPLED_ENTRIES + 1;

	return (struct sampler){ step, step / 2 };
}

/* What the next item stands for; 0 if it is not in the sample. */
static int64_t sampler_take(struct sampler *sampler, int64_t bytes)
{
	if (bytes >= sampler->step)
		return bytes;
	sampler->until -= bytes;
	if (sampler->until >= 0)
		return 0;
	sampler->until += sampler->step;
	return sampler->step;
}

struct young_holder *young_holder_open(struct workspace *workspace)
{
	struct young_holder *finder = calloc(1, sizeof(*finder));

	if (finder)
		finder->workspace = workspace;
	return finder;
}

void young_holder_close(struct young_holder *finder)
{
	if (finder)
		field_search_free(&finder->search);
	free(finder);
}

static bool has_static_references(const struct java_class *class)
{
	for (size_t i = 0; i < class->statics.count; i++)
		if (class->statics.items[i].type == JAVA_REFERENCE)
			return true;
	return false;
}

static int start_from_classes(struct field_search *search, bool of_boot_loader)
{
	const struct java_classes *classes = search->heap->parser->classes;
	int error = 0;

	for (size_t i = 0; i < classes->list.count && !error; i++) {
		const struct java_class *class = &classes->list.items[i];

		if (!class->loader == of_boot_loader && has_static_references(class))
			error = field_search_start(search, class->mirror, GROUP_CLASSES, true);
	}
	return error;
}

static int start_from_roots(struct field_search *search)
{
	const struct roots *roots = search->heap->roots;
	int error = start_from_classes(search, false);

	for (size_t i = 0; i < roots->list.count && !error; i++) {
		const struct root *root = &roots->list.items[i];
		const char *method = root->frame < roots->frames.count
					     ? roots->frames.items[root->frame].method
					     : NULL;
		uint32_t group = root->kind == ROOT_THREAD ? GROUP_THREADS : GROUP_OTHERS;

		if (method)
			group = GROUP_LOCALS + text_hash(method, strlen(method)) % INT32_MAX;
		if (root->kind != ROOT_CLASS)
			error = field_search_start(search, root->address, group,
						   group != GROUP_OTHERS);
	}
	return error ?: start_from_classes(search, true);
}

/* Reads the entry's object, and finds its slot as in a graph. -EFAULT: the reference is gone. */
static int read_entry(const struct heap_view *heap, const struct young_entry *entry,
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

static uint64_t offset_of(const struct naming *naming, const struct young_entry *entry,
			  uint32_t class)
{
	return heap_view_class(naming->heap, class)->kind == CLASS_ARRAY
		       ? 0
		       : entry->slot - entry->object;
}

static struct entry_kind *kind_of(struct naming *naming, const struct young_entry *entry,
				  uint32_t class)
{
	for (size_t i = 0; i < naming->kind_count; i++)
		if (naming->kinds[i].class == class &&
		    naming->kinds[i].offset == offset_of(naming, entry, class))
			return &naming->kinds[i];
	return NULL;
}

static bool has_path(const struct naming *naming, const struct young_entry *entry)
{
	return !entry->object || field_search_find(naming->search, entry->object) != NO_INDEX;
}

/* Sets `bytes` to those of the entries that have a path, and the kinds from a sample of the rest.
 */
static int sort_entries(struct naming *naming)
{
	struct sampler sampler = sampler_for(naming->total);

	naming->kind_count = 0;
	for (size_t i = 0; i < naming->count; i++) {
		const struct young_entry *entry = &naming->entries[i];
		bool is_placed = has_path(naming, entry);
		int64_t bytes = is_placed ? 0 : sampler_take(&sampler, entry->bytes);
		struct graph_object object;
		uint32_t slot;

		naming->bytes[i] = is_placed ? entry->bytes : 0;

		int error = bytes ? read_entry(naming->heap, entry, &object, &slot) : -EFAULT;

		if (error == -EFAULT)
			continue;
		if (error)
			return error;

		struct entry_kind *kind = kind_of(naming, entry, object.class);

		if (kind)
			kind->unplaced += bytes;
		else if (naming->kind_count < COUNT(naming->kinds))
			naming->kinds[naming->kind_count++] = (struct entry_kind){
				object.class, slot, offset_of(naming, entry, object.class), bytes
			};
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

		/* The size of a tree does not show in what waits to be read; that of a list
		 * neither. */
		*is_recursive |= own > 1.25 && search->fields.items[field].is_recursive;
		scale *= own;
		last_field = field;
		node = search->nodes.items[node].referrers[0].node;
	}
	return scale - 1;
}

/* The kind of an entry that has a path, if others of that kind have none; else NULL. */
static struct entry_kind *as_hit(struct naming *naming, const struct young_entry *entry,
				 double *explained)
{
	const struct field_search *search = naming->search;
	uint32_t node = entry->object ? field_search_find(search, entry->object) : NO_INDEX;
	struct entry_kind *kind =
		node == NO_INDEX ? NULL : kind_of(naming, entry, search->nodes.items[node].class);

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
static void extrapolate(struct naming *naming)
{
	double explained;

	for (size_t i = 0; i < naming->count && naming->kind_count; i++) {
		struct entry_kind *kind = as_hit(naming, &naming->entries[i], &explained);

		if (kind) {
			kind->hits++;
			kind->explained += explained;
		}
	}
	for (size_t i = 0; i < naming->count && naming->kind_count; i++) {
		const struct entry_kind *kind = as_hit(naming, &naming->entries[i], &explained);

		if (kind && is_explained(kind))
			naming->bytes[i] +=
				(int64_t)((double)kind->unplaced * explained / kind->explained);
	}
}

/* Has the search favour the kinds that lack a path, and returns their bytes. */
static int64_t want_unplaced(struct naming *naming)
{
	struct field_search *search = naming->search;
	int64_t unplaced = 0;

	search->wanted_count = 0;
	for (size_t i = 0; i < naming->kind_count; i++) {
		const struct entry_kind *kind = &naming->kinds[i];

		if (is_explained(kind))
			continue;
		unplaced += kind->unplaced;
		if (kind->unplaced * 2 * MOST_WANTED > naming->total &&
		    search->wanted_count < MOST_WANTED)
			search->wanted[search->wanted_count++] = kind->class;
	}
	return unplaced;
}

/* -ETIMEDOUT and -ENOENT, as from the search, leave `bytes` and the kinds as far as they are known.
 */
static int place_entries(struct naming *naming, int64_t deadline_ns)
{
	struct field_search *search = naming->search;
	int ending = start_from_roots(search);

	while (!ending) {
		ending = field_search_run(search, deadline_ns);
		if (ending && ending != -ETIMEDOUT)
			return ending;

		int error = sort_entries(naming);

		if (error)
			return error;
		extrapolate(naming);
		if (want_unplaced(naming) * UNPLACED_ONE_IN <= naming->total &&
		    search->allowance >= LEAST_ALLOWANCE)
			return 0;
		ending = ending ?: field_search_widen(search);
	}
	return ending;
}

/* Leaves `bytes` only to a sample of the entries, and searches young from their targets. */
static int search_young(struct naming *naming, struct field_search *young, int64_t deadline_ns)
{
	struct sampler sampler = sampler_for(naming->total);
	int error = field_search_begin_round(young, naming->heap);

	for (size_t i = 0; i < naming->count && !error; i++) {
		naming->bytes[i] = sampler_take(&sampler, naming->bytes[i]);
		/* Each large entry has turns of its own. */
		if (naming->bytes[i])
			error = field_search_start(young, naming->entries[i].target,
						   naming->bytes[i] > sampler.step ? i + 1 : 0,
						   true);
	}
	/* The first turns are few, and nothing can be named without them. */
	error = error ?: field_search_run(young, INT64_MAX);
	while (!error && young->allowance < YOUNG_ALLOWANCE)
		error = field_search_widen(young) ?: field_search_run(young, deadline_ns);
	return error == -ETIMEDOUT || error == -ENOENT ? 0 : error;
}

struct young_share {
	double size; /* estimated, of the object and all below it */
	double bytes;
	double passed; /* on to the objects below */
};

static void estimate_sizes(const struct field_search *young, struct young_share *shares)
{
	/* A parent is an earlier node. */
	for (size_t i = young->nodes.count; i--;) {
		const struct search_node *node = &young->nodes.items[i];

		if (node->class == NO_CLASS || !node->is_young)
			continue;
		shares[i].size += (double)java_classes_size(young->heap->parser->classes,
							    node->class, node->length);
		if (node->referrers[0].node != NO_INDEX)
			shares[node->referrers[0].node].size +=
				shares[i].size * field_search_scale(young, node->field);
	}
}

/* Divides the bytes of the entries' targets among the objects below them, by their sizes. */
static int add_young(struct partial_graph *partial, const struct field_search *young,
		     struct young_share *shares, int64_t total)
{
	int error = 0;

	estimate_sizes(young, shares);
	for (size_t i = 0; i < young->nodes.count; i++) {
		const struct search_node *node = &young->nodes.items[i];
		uint32_t parent = node->referrers[0].node;

		if (parent == NO_INDEX || !shares[i].size)
			continue;

		double bytes = shares[parent].bytes * shares[i].size *
			       field_search_scale(young, node->field) / shares[parent].size;

		if (bytes * PASSED_ONE_IN >= (double)total) {
			shares[i].bytes = bytes;
			shares[parent].passed += bytes;
		}
	}
	for (size_t i = 0; i < young->nodes.count && !error; i++) {
		const struct search_node *node = &young->nodes.items[i];

		if (shares[i].bytes > 0 && node->class != NO_CLASS)
			error = partial_graph_add(
				partial,
				&(struct graph_object){ node->address, node->class, node->length },
				max64((int64_t)(shares[i].bytes - shares[i].passed), 0));
	}
	return error ?: partial_graph_add_paths(partial, young);
}

static int add_entry(struct partial_graph *partial, const struct young_entry *entry)
{
	struct graph_object object;
	uint32_t slot;
	int error = entry->object ? read_entry(partial->heap, entry, &object, &slot) : -EFAULT;

	if (error)
		return error == -EFAULT ? 0 : error;
	return partial_graph_add(partial, &object, 0)
		       ?: partial_graph_link(partial, entry->object, slot, entry->target);
}

static int build_graph(struct naming *naming, struct partial_graph *partial, int64_t deadline_ns)
{
	struct field_search young = { .stays_in_young = true };
	int error = search_young(naming, &young, deadline_ns);
	struct young_share *shares = calloc(young.nodes.count + 1, sizeof(*shares));

	error = error ?: shares ? 0 : -ENOMEM;
	for (size_t i = 0; i < naming->count && !error; i++) {
		uint32_t node = naming->bytes[i]
					? field_search_find(&young, naming->entries[i].target)
					: NO_INDEX;

		if (node != NO_INDEX)
			shares[node].bytes += (double)naming->bytes[i];
	}
	error = error ?: add_young(partial, &young, shares, naming->total);
	for (size_t i = 0; i < naming->count && !error; i++)
		if (naming->bytes[i])
			error = add_entry(partial, &naming->entries[i]);
	free(shares);
	field_search_free(&young);
	return error ?: partial_graph_add_paths(partial, naming->search);
}

/* Of entries that have no path, only the field is known. */
static void prefer_unplaced(const struct naming *naming, struct held *held)
{
	for (size_t i = 0; i < naming->kind_count; i++) {
		const struct entry_kind *kind = &naming->kinds[i];

		if (is_explained(kind) || kind->unplaced <= known_or(held->bytes, 0))
			continue;
		held->bytes = kind->unplaced;
		held->path[0] = 0;
		TEXT_ADD(held->path, "unknown root%c", PATH_SEPARATOR);
		path_text_add_field(held->path, naming->heap->parser->classes,
				    heap_view_class(naming->heap, kind->class), kind->slot);
	}
}

static int name(struct young_holder *finder, struct naming *naming, int64_t budget_ns,
		struct held *held)
{
	struct partial_graph partial = { naming->heap };
	int64_t start_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
	int64_t rooted = 0;
	int64_t placed = 0;
	int ending = field_search_begin_round(&finder->search, naming->heap)
			     ?: place_entries(naming, start_ns + budget_ns * 2 / 3);

	finder->spent_ns += clock_ns(CLOCK_THREAD_CPUTIME_ID) - start_ns;
	if (ending && ending != -ETIMEDOUT && ending != -ENOENT)
		return ending;

	int error =
		build_graph(naming, &partial, start_ns + budget_ns * 5 / 6)
			?: partial_graph_find_holder(&partial, finder->workspace, held, &rooted);

	partial_graph_free(&partial);
	for (size_t i = 0; i < naming->count; i++)
		placed += naming->bytes[i];
	/* What is lost on paths that have changed may be the largest holder's. */
	if (placed - rooted > known_or(held->bytes, 0))
		*held = (struct held){ UNKNOWN };
	prefer_unplaced(naming, held);
	finder->is_outdated = !error && (rooted * 2 < placed || ending == -ENOENT ||
					 (ending && finder->spent_ns > PATIENCE_NS));
	/* What one call can find is better found anew. */
	finder->is_outdated |= !ending && finder->spent_ns < budget_ns / 2;
	return error;
}

void young_holder_name(struct young_holder *finder, const struct heap_view *heap,
		       const struct young_entry *entries, size_t count, int64_t budget_ns,
		       struct held *held)
{
	struct naming naming = { &finder->search, heap, entries, count,
				 calloc(count + 1, sizeof(int64_t)) };

	if (finder->is_outdated || finder->old_moves != heap->access->epoch.old_moves) {
		field_search_free(&finder->search);
		*finder = (struct young_holder){ finder->workspace,
						 .old_moves = heap->access->epoch.old_moves };
	}
	for (size_t i = 0; i < count; i++)
		naming.total += entries[i].bytes;
	*held = (struct held){ UNKNOWN };
	if (naming.bytes && naming.total > 0 && name(finder, &naming, budget_ns, held))
		*held = (struct held){ UNKNOWN };
	held->bytes = known(held->bytes) ? min64(held->bytes, naming.total) : UNKNOWN;
	free(naming.bytes);
}
