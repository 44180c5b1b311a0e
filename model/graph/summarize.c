// SPDX-License-Identifier: MIT
#include "model/graph/summarize.h"

#include "model/graph/class_sizes.h"

int graph_summarize(struct graph *graph, const char *class, struct heap_summary *summary)
{
	struct selection selection;
	struct dominators dominators = { 0 };
	int error = selection_init(&selection, graph, class);

	error = error ?: dominators_find(&dominators, graph);
	error = error ?: class_sizes_sum(&selection, &dominators, summary);
	dominators_free(&dominators);
	selection_free(&selection);
	return error;
}
