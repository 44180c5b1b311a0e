// SPDX-License-Identifier: MIT
#include "user/hprof/lost_roots.h"

#include <errno.h>

#define REPORT_NODES 65536

/* A node's marks, one for each search. */
enum {
	FROM_ROOTS = 1,
	FROM_CANDIDATES = 2,
	FROM_ADDED = 4,
	IS_CANDIDATE = 8,
};

struct search {
	struct graph *graph;
	uint8_t *marks;
	uint32_t *stack;
	uint32_t depth;
	uint8_t mark;
	int64_t visits;
	bool is_cancelled;
};

static bool is_reached(const struct search *search, uint32_t node)
{
	return search->marks[node] & (FROM_ROOTS | search->mark);
}

static void push(struct search *search, uint32_t node)
{
	if (node == NO_NODE || is_reached(search, node) || search->is_cancelled)
		return;
	search->marks[node] |= search->mark;
	search->stack[search->depth++] = node;
}

/* It follows referents too, so that what is weakly reachable stays so. */
static void mark_from(struct search *search, uint32_t node)
{
	struct graph *graph = search->graph;
	struct graph_cursor cursor;
	struct graph_edge edge;

	for (push(search, node); search->depth && !search->is_cancelled;) {
		graph_peek(graph, search->stack[--search->depth], &cursor);
		while (graph_next_edge(&cursor, &edge))
			push(search, edge.target);
		while (graph_next_strong(&cursor, &edge))
			push(search, edge.target);
		if (++search->visits % REPORT_NODES == 0)
			search->is_cancelled = !graph->workspace->progress(
				graph->workspace, "finding objects without a holder",
				search->visits, UNKNOWN);
	}
}

/*
 * No candidate is reachable from an earlier one. So, from the last one back, each that is still
 * unreached has no holder but what it holds itself.
 */
static int add_roots(struct search *search)
{
	struct graph *graph = search->graph;
	struct graph_cursor cursor;

	search->mark = FROM_ROOTS;
	for (size_t i = 0; i < graph->roots.list.count; i++)
		mark_from(search, graph_find(graph, graph->roots.list.items[i].address));
	search->mark = FROM_CANDIDATES;
	for (uint32_t node = 0; node < graph->node_count; node++) {
		if (is_reached(search, node))
			continue;
		search->marks[node] |= IS_CANDIDATE;
		mark_from(search, node);
	}
	search->mark = FROM_ADDED;
	for (uint32_t node = graph->node_count; node-- && !search->is_cancelled;) {
		if (!(search->marks[node] & IS_CANDIDATE) || is_reached(search, node))
			continue;
		mark_from(search, node);
		graph_open(graph, node, &cursor);
		if (!roots_add(&graph->roots, (struct root){ cursor.object.address, ROOT_UNKNOWN,
							     NO_THREAD, NO_FRAME }))
			return -ENOMEM;
	}
	return search->is_cancelled ? -ECANCELED : 0;
}

int hprof_add_lost_roots(struct graph *graph)
{
	struct search search = { graph };
	int error = -ENOMEM;

	if (WORKSPACE_ALLOCATE(graph->workspace, search.marks, graph->node_count) &&
	    WORKSPACE_ALLOCATE(graph->workspace, search.stack, graph->node_count))
		error = add_roots(&search);
	WORKSPACE_RELEASE(graph->workspace, search.marks, graph->node_count);
	WORKSPACE_RELEASE(graph->workspace, search.stack, graph->node_count);
	return error;
}
