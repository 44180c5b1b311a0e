// SPDX-License-Identifier: MIT
#include "model/graph/summarize.h"

#include "model/graph/class_sizes.h"
#include "model/graph/holders.h"

struct summing {
	const struct selection *selection;
	const struct dominators *dominators;
	const struct path_groups *groups;
	struct group_tree *tree;
	struct heap_summary *summary;
};

/* Two passes over the dominator tree, of which neither needs the other. */
static int sum_by_class_or_group(void *context, int worker, size_t pass, size_t end)
{
	const struct summing *summing = context;

	(void)worker, (void)end;
	return pass ? group_tree_build(summing->tree, summing->groups, summing->dominators)
		    : class_sizes_sum(summing->selection, summing->dominators, summing->summary);
}

int graph_summarize_selection(const struct selection *selection, struct heap_summary *summary)
{
	struct path_groups groups = { 0 };
	struct dominators dominators = { 0 };
	struct group_tree tree = { 0 };
	struct summing summing = { selection, &dominators, &groups, &tree, summary };
	struct shared_loop passes = { "summing sizes", 2, 1, sum_by_class_or_group, &summing };

	/* The search frees most of its memory before the dominators take theirs. */
	int error = path_groups_find(&groups, selection);

	error = error ?: dominators_find(&dominators, selection->graph);
	error = error ?: workspace_share(selection->graph->workspace, &passes);
	dominators_free(&dominators);
	error = error ?: holders_list(&groups, &tree, summary);
	error = error ?: group_tree_summarize(&tree, &groups, summary);
	free(tree.entries.items);
	path_groups_free(&groups);
	return error;
}

int graph_summarize(struct graph *graph, const char *class, struct heap_summary *summary)
{
	struct selection selection;
	int error = selection_init(&selection, graph, class)
			    ?: graph_summarize_selection(&selection, summary);

	selection_free(&selection);
	return error;
}
