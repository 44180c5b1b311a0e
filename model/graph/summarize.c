// SPDX-License-Identifier: MIT
#include "model/graph/summarize.h"

#include "model/graph/class_sizes.h"
#include "model/graph/holders.h"

int graph_summarize(struct graph *graph, const char *class, struct heap_summary *summary)
{
	struct selection selection;
	struct path_groups groups = { 0 };
	struct dominators dominators = { 0 };
	struct group_tree tree = { 0 };
	int error = selection_init(&selection, graph, class);

	/* The search frees most of its memory before the dominators take theirs. */
	error = error ?: path_groups_find(&groups, &selection);
	error = error ?: dominators_find(&dominators, graph);
	error = error ?: class_sizes_sum(&selection, &dominators, summary);
	error = error ?: group_tree_build(&tree, &groups, &dominators);
	dominators_free(&dominators);
	error = error ?: holders_list(&groups, &tree, summary);
	error = error ?: group_tree_summarize(&tree, &groups, summary);
	free(tree.entries.items);
	path_groups_free(&groups);
	selection_free(&selection);
	return error;
}
