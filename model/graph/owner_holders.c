// SPDX-License-Identifier: MIT
#include "model/graph/owner_holders.h"

#include <errno.h>

#include "model/analysis/amount.h"
#include "model/graph/holders.h"
#include "model/text.h"

/* Each kind takes a search of the whole graph, and every JVM has a few small owners. */
#define LEAST_SEARCHED_BYTES MB
#define HOLDERS_OF_KIND (MOST_NATIVE_HOLDERS / OWNER_KINDS)
#define SHOWN_ONE_IN 100

struct search {
	struct graph *graph;
	struct native_holders *holders;
	struct number_list owners;
	struct selection selection;
	int64_t *weights; /* by node, of one kind at a time */
	struct path_groups groups[OWNER_KINDS];
	struct dominators dominators;
};

/* Returns the sum of the weights. */
static int64_t weigh(struct search *search, enum owner_kind kind)
{
	struct owner_object owner;
	int64_t sum = 0;

	for (struct number_reader at = { search->owners.first }; owner_objects_next(&at, &owner);)
		if (owner.node != NO_NODE) {
			search->weights[owner.node] = owner.kind == kind ? owner.bytes : 0;
			sum += search->weights[owner.node];
		}
	return sum;
}

static void sum_by_reach(struct search *search)
{
	const struct dominators *dominators = &search->dominators;
	struct owner_object owner;

	for (struct number_reader at = { search->owners.first }; owner_objects_next(&at, &owner);) {
		struct owner_totals *totals = &search->holders->totals[owner.kind];
		bool is_held = owner.node != NO_NODE &&
			       dominators_reach(dominators, owner.node) <= REACH_SOFT;

		if (dominators_reach(dominators, owner.witness) != REACH_NONE)
			amount_add(is_held ? &totals->held : &totals->waiting,
				   (struct amount){ 1, owner.bytes });
	}
}

static void keep_largest(struct native_holders *holders, enum owner_kind kind,
			 const struct heap_summary *summary)
{
	for (size_t i = 0; i < summary->holders.count && i < HOLDERS_OF_KIND; i++) {
		const struct holder *holder = &summary->holders.items[i];

		if (holder->matching.bytes < holders->totals[kind].held.bytes / SHOWN_ONE_IN)
			break;

		struct native_holder *kept = &holders->holders[holders->count++];

		*kept = (struct native_holder){ kind, holder->matching };
		TEXT_COPY(kept->class, holder->class);
		TEXT_COPY(kept->path, holder->path);
	}
}

static int list_holders(struct search *search, enum owner_kind kind)
{
	const struct path_groups *groups = &search->groups[kind];
	struct group_tree tree = { 0 };
	struct heap_summary summary = { 0 };

	weigh(search, kind);

	int error = group_tree_build(&tree, groups, &search->dominators)
			    ?: holders_list(groups, &tree, &summary);

	if (!error)
		keep_largest(search->holders, kind, &summary);
	heap_summary_free(&summary);
	free(tree.entries.items);
	return error;
}

static int compare_owned(const void *a, const void *b)
{
	const struct native_holder *left = a;
	const struct native_holder *right = b;

	return largest_first(left->owned.bytes, right->owned.bytes)
		       ?: strcmp(left->path, right->path) ?: (int)left->kind - (int)right->kind;
}

/* The searches for paths free most of their memory before the dominators take theirs. */
static int find_holders(struct search *search)
{
	struct native_holders *holders = search->holders;
	int error = 0;

	search->selection.is_all = false;
	search->selection.weights = search->weights;
	for (enum owner_kind kind = 0; kind < OWNER_KINDS && !error; kind++)
		if (weigh(search, kind) >= LEAST_SEARCHED_BYTES)
			error = path_groups_find(&search->groups[kind], &search->selection);
	error = error ?: dominators_find(&search->dominators, search->graph);
	if (!error)
		sum_by_reach(search);
	for (enum owner_kind kind = 0; kind < OWNER_KINDS && !error; kind++)
		if (search->groups[kind].of_node &&
		    holders->totals[kind].held.bytes >= LEAST_SEARCHED_BYTES)
			error = list_holders(search, kind);
	qsort(holders->holders, holders->count, sizeof(*holders->holders), compare_owned);
	return error;
}

int owner_holders_find(struct native_holders *holders, struct graph *graph)
{
	struct search search = { graph, holders, { graph->workspace } };
	int error = selection_init(&search.selection, graph, NULL)
			    ?: owner_objects_list(graph, &search.owners);

	*holders = (struct native_holders){ graph->reading };
	if (!error && search.owners.first)
		error = WORKSPACE_ALLOCATE(graph->workspace, search.weights, graph->node_count)
				? find_holders(&search)
				: -ENOMEM;
	dominators_free(&search.dominators);
	for (enum owner_kind kind = 0; kind < OWNER_KINDS; kind++)
		path_groups_free(&search.groups[kind]);
	WORKSPACE_RELEASE(graph->workspace, search.weights, graph->node_count);
	number_list_free(&search.owners);
	selection_free(&search.selection);
	return error;
}
