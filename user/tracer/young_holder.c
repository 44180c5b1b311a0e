// SPDX-License-Identifier: MIT
/*
 * A search from the roots finds the old objects that refer into young, or a sample of them. A
 * second one finds where in young the bytes of those entries lie. Together they make a small graph,
 * whose holders are found as in any other.
 */
#include "user/tracer/young_holder.h"

#include "model/analysis/amount.h"
#include "user/tracer/entry_paths.h"
#include "user/tracer/partial_graph.h"
#include "user/util/system.h"

/* About so many entries are kept, by their bytes. */
#define KEPT_ENTRIES 4096
/* An epoch sums two counts of young collections. */
#define MOVES_IN_PAUSE 2
#define YOUNG_ALLOWANCE 128
/* Bytes are passed on to an object in young if they are one in this many of all. */
#define PASSED_ONE_IN 1024
/* No holder is named if this many times its bytes have no path. */
#define UNROOTED_TIMES 4
/* A search that has taken this long without an answer starts anew. */
#define PATIENCE_NS SECOND

struct young_holder {
	struct workspace *workspace;
	struct field_search search;
	int64_t old_moves;
	int64_t spent_ns; /* on the search so far */
	bool is_outdated;
	struct young_entry kept[KEPT_ENTRIES + 1];
	int64_t bytes[KEPT_ENTRIES + 1];
};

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

/* Leaves `bytes` only to a sample of the entries, and searches young from their targets. */
static int search_young(struct entry_paths *paths, struct field_search *young, int64_t deadline_ns)
{
	struct sampler sampler = sampler_for(paths->total, SAMPLED_ENTRIES);
	int error = field_search_begin_round(young, paths->heap);

	for (size_t i = 0; i < paths->count && !error; i++) {
		paths->bytes[i] = sampler_take(&sampler, paths->bytes[i]);
		/* Each large entry has turns of its own. */
		if (paths->bytes[i])
			error = field_search_start(young, paths->entries[i].target,
						   paths->bytes[i] > sampler.step ? i + 1 : 0, 1);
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
	int error =
		entry->object ? entry_paths_read(partial->heap, entry, &object, &slot) : -EFAULT;

	if (error)
		return error == -EFAULT ? 0 : error;
	return partial_graph_add(partial, &object, 0)
		       ?: partial_graph_link(partial, entry->object, slot, entry->target);
}

static int build_graph(struct entry_paths *paths, struct partial_graph *partial,
		       int64_t deadline_ns)
{
	struct field_search young = { .stays_in_young = true };
	int error = search_young(paths, &young, deadline_ns);
	struct young_share *shares = calloc(young.nodes.count + 1, sizeof(*shares));

	error = error ?: shares ? 0 : -ENOMEM;
	for (size_t i = 0; i < paths->count && !error; i++) {
		uint32_t node = paths->bytes[i]
					? field_search_find(&young, paths->entries[i].target)
					: NO_INDEX;

		if (node != NO_INDEX)
			shares[node].bytes += (double)paths->bytes[i];
	}
	error = error ?: add_young(partial, &young, shares, paths->total);
	for (size_t i = 0; i < paths->count && !error; i++)
		if (paths->bytes[i])
			error = add_entry(partial, &paths->entries[i]);
	free(shares);
	field_search_free(&young);
	return error ?: partial_graph_add_paths(partial, paths->search);
}

static int name(struct young_holder *finder, struct entry_paths *paths, int64_t budget_ns,
		struct held *held)
{
	struct partial_graph partial = { paths->heap };
	int64_t start_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
	int64_t rooted = 0;
	int64_t placed = 0;
	int ending = field_search_begin_round(&finder->search, paths->heap)
			     ?: entry_paths_find(paths, start_ns + budget_ns * 2 / 3);

	finder->spent_ns += clock_ns(CLOCK_THREAD_CPUTIME_ID) - start_ns;
	if (ending && ending != -ETIMEDOUT && ending != -ENOENT)
		return ending;

	int error =
		build_graph(paths, &partial, start_ns + budget_ns * 5 / 6)
			?: partial_graph_find_holder(&partial, finder->workspace, held, &rooted);

	partial_graph_free(&partial);
	for (size_t i = 0; i < paths->count; i++)
		placed += paths->bytes[i];
	/* What is lost on paths that have changed, or has no path, may be the largest holder's. */
	if (max64(placed - rooted, (paths->total - rooted) / UNROOTED_TIMES) >
	    known_or(held->bytes, 0))
		*held = (struct held){ UNKNOWN };
	entry_paths_prefer_unplaced(paths, held);
	finder->is_outdated = !error && (rooted * 2 < placed || ending == -ENOENT ||
					 (ending && finder->spent_ns > PATIENCE_NS));
	/* What one call can find is better found anew. */
	finder->is_outdated |= !ending && finder->spent_ns < budget_ns / 2;
	return error;
}

static int compare_entries(const void *a, const void *b)
{
	const struct young_entry *left = a;
	const struct young_entry *right = b;

	return largest_first((int64_t)right->object, (int64_t)left->object)
		       ?: largest_first((int64_t)right->slot, (int64_t)left->slot);
}

static void keep_sample(struct entry_paths *paths, struct young_entry *kept,
			const struct young_entry *entries, size_t count)
{
	for (size_t i = 0; i < count; i++)
		paths->total += entries[i].bytes;

	struct sampler sampler = sampler_for(paths->total, KEPT_ENTRIES);

	for (size_t i = 0; i < count && paths->count <= KEPT_ENTRIES; i++) {
		kept[paths->count] = entries[i];
		kept[paths->count].bytes = sampler_take(&sampler, entries[i].bytes);
		paths->count += kept[paths->count].bytes > 0;
	}
	qsort(kept, paths->count, sizeof(*kept), compare_entries);
}

/* A young collection copies objects, and the originals can be read until its pause ends. */
static bool is_in_next_young_pause(const struct heap_access *access)
{
	struct heap_epoch now = access->moves->epoch(access->moves, access->jvm->memory);

	return now.is_moving && known(now.moves) && now.old_moves == access->epoch.old_moves &&
	       now.moves - access->epoch.moves <= MOVES_IN_PAUSE;
}

void young_holder_name(struct young_holder *finder, const struct heap_view *heap,
		       const struct young_entry *entries, size_t count, int64_t budget_ns,
		       struct held *held)
{
	struct entry_paths paths = { &finder->search, heap, finder->kept, 0,
				     finder->bytes,   0,    entries,	  count };

	if (finder->is_outdated || finder->old_moves != heap->access->epoch.old_moves) {
		field_search_free(&finder->search);
		finder->old_moves = heap->access->epoch.old_moves;
		finder->spent_ns = 0;
		finder->is_outdated = false;
	}
	keep_sample(&paths, finder->kept, entries, count);
	*held = (struct held){ UNKNOWN };
	if (!paths.count)
		return;
	heap->access->defers_check = true;

	int error = name(finder, &paths, budget_ns, held);

	heap->access->defers_check = false;
	if (!heap_access_holds(heap->access)) {
		finder->is_outdated = true;
		error = error ?: is_in_next_young_pause(heap->access) ? 0 : -EAGAIN;
	}
	if (error)
		*held = (struct held){ UNKNOWN };
	held->bytes = known(held->bytes) ? min64(held->bytes, paths.total) : UNKNOWN;
}
