// SPDX-License-Identifier: MIT
#include "model/graph/search_tree.h"

#include <errno.h>
#include <string.h>

/* A root is a child of the virtual root, so no edge to it matters. */
#define WAITING_ROOT UINT32_MAX
#define SPILLED_EDGES 512
#define PREFETCH_EDGES 4
#define NEAR_STEP 64 /* a node this near is likely to be cached */

struct pending_edge {
	uint32_t source; /* a number */
	uint32_t target; /* a node */
};

/* The edges that wait to be followed. Only the latest are kept as they are. */
struct edge_stack {
	struct pending_edge top[2 * SPILLED_EDGES];
	uint32_t count;
	/* The others, each as steps from the one before. */
	struct number_list spilled;
	struct pending_edge last_spilled;
};

struct search {
	struct search_tree *tree;
	struct reach_marks *marks;
	uint32_t *numbers; /* by node; 0 until it is discovered */
	uint32_t root;	   /* the number of the root that is being searched */
	uint32_t last_node;
	uint32_t far_parent;
	struct edge_stack stack;
	int error;
};

static void push(struct edge_stack *stack, struct pending_edge edge)
{
	if (stack->count == COUNT(stack->top)) {
		for (size_t i = 0; i < SPILLED_EDGES; i++) {
			struct pending_edge last = stack->last_spilled;

			number_list_add(&stack->spilled, stack->top[i].source - last.source);
			number_list_add(&stack->spilled,
					step_between(last.target, stack->top[i].target));
			stack->last_spilled = stack->top[i];
		}
		memcpy(stack->top, stack->top + SPILLED_EDGES, sizeof(stack->top) / 2);
		stack->count = SPILLED_EDGES;
	}
	stack->top[stack->count++] = edge;
}

static bool pop(struct edge_stack *stack, struct pending_edge *edge)
{
	if (!stack->count) {
		if (!stack->spilled.last || stack->spilled.has_failed)
			return false;
		for (size_t i = SPILLED_EDGES; i--;) {
			struct pending_edge *last = &stack->last_spilled;

			stack->top[i] = *last;
			last->target -= step_from(0, number_list_pop(&stack->spilled));
			last->source -= number_list_pop(&stack->spilled);
		}
		stack->count = SPILLED_EDGES;
	}
	*edge = stack->top[--stack->count];
	return true;
}

static void keep_edge_back(struct search *search, uint32_t source, uint32_t target)
{
	struct edge_bucket *bucket = &search->tree->buckets[target / BUCKET_TARGETS];

	if (source == bucket->source && target == bucket->target)
		return;
	bucket->edges.workspace = search->tree->graph->workspace;
	number_list_add(&bucket->edges, source - bucket->source);
	number_list_add(&bucket->edges, step_between(bucket->target, target));
	bucket->source = source;
	bucket->target = target;
	if (bucket->edges.has_failed)
		search->error = -ENOMEM;
}

static void prefetch(const struct search *search, uint32_t node)
{
	__builtin_prefetch(&search->numbers[node]);
	__builtin_prefetch(&search->marks->nibbles[node / 2]);
	graph_prefetch(search->tree->graph, node);
}

static void add_step(struct search *search, uint32_t number, struct pending_edge by)
{
	struct number_list *steps = &search->tree->steps;
	uint32_t near = number - by.source < NEAR_PARENTS ? number - by.source : 0;

	number_list_add(steps, step_between(search->last_node, by.target) * NEAR_PARENTS + near);
	search->last_node = by.target;
	if (!near) {
		number_list_add(steps, step_between(search->far_parent, by.source));
		search->far_parent = by.source;
	}
}

/* Numbers the edge's target. Returns the first of its own targets that is new, or NO_NODE. */
static uint32_t discover(struct search *search, struct pending_edge by)
{
	struct search_tree *tree = search->tree;
	uint32_t number = tree->count++;
	uint32_t first = NO_NODE;
	uint32_t previous = by.target;
	struct graph_cursor cursor;
	struct graph_edge edge;

	search->numbers[by.target] = number;
	tree->semi[number] = by.source;
	add_step(search, number, by);
	graph_peek(tree->graph, by.target, &cursor);
	reach_mark(search->marks, by.target, &cursor, REACH_STRONG);
	for (; graph_next_strong(&cursor, &edge); previous = edge.target) {
		uint32_t target = search->numbers[edge.target];

		if (target >= number || edge.target == previous)
			continue;
		if (!target && !cursor.object.length &&
		    step_between(by.target, edge.target) > NEAR_STEP)
			prefetch(search, edge.target);
		if (!target && first == NO_NODE)
			first = edge.target;
		else if (!target)
			push(&search->stack, (struct pending_edge){ number, edge.target });
		else if (target <= search->root)
			tree->semi[target] = 0;
		else if (target == by.source)
			tree->points_to_parent[number / 64] |= 1ULL << number % 64;
		else
			keep_edge_back(search, number, target);
	}
	return first;
}

static bool next_tree_edge(struct search *search, struct pending_edge *edge)
{
	uint32_t *semi = search->tree->semi;

	while (pop(&search->stack, edge)) {
		uint32_t target = search->numbers[edge->target];

		if (search->stack.count >= PREFETCH_EDGES)
			prefetch(search,
				 search->stack.top[search->stack.count - PREFETCH_EDGES].target);
		if (!target)
			return true;
		semi[target] = min64(semi[target], edge->source);
	}
	return false;
}

static void search_from(struct search *search, uint32_t root)
{
	const struct search_tree *tree = search->tree;
	struct pending_edge edge = { 0, root };

	search->root = tree->count;
	do {
		if (!workspace_goes_on(tree->graph->workspace, "searching the graph",
				       tree->count - 1, tree->graph->node_count))
			search->error = -ECANCELED;
		edge.target = discover(search, edge);
		edge.source = tree->count - 1;
		if (tree->steps.has_failed || search->stack.spilled.has_failed)
			search->error = -ENOMEM;
	} while (!search->error && (edge.target != NO_NODE || next_tree_edge(search, &edge)));
}

static void search_roots(struct search *search)
{
	const struct graph *graph = search->tree->graph;

	for (size_t i = 0; i < graph->roots.list.count; i++) {
		uint32_t node = graph_find(graph, graph->roots.list.items[i].address);

		if (node != NO_NODE)
			search->numbers[node] = WAITING_ROOT;
	}
	for (size_t i = 0; i < graph->roots.list.count && !search->error; i++) {
		uint32_t node = graph_find(graph, graph->roots.list.items[i].address);

		if (node != NO_NODE && search->numbers[node] == WAITING_ROOT)
			search_from(search, node);
	}
}

static size_t most_numbers(const struct search_tree *tree)
{
	return (size_t)tree->graph->node_count + 1;
}

static size_t bucket_count(const struct search_tree *tree)
{
	return divide_up(most_numbers(tree), BUCKET_TARGETS);
}

int search_tree_build(struct search_tree *tree, const struct graph *graph,
		      struct reach_marks *marks)
{
	struct workspace *workspace = graph->workspace;
	struct search search = { tree, marks, .stack.spilled = { workspace } };

	*tree = (struct search_tree){ graph, 1, { workspace } };
	if (WORKSPACE_ALLOCATE(workspace, search.numbers, most_numbers(tree)) &&
	    WORKSPACE_ALLOCATE(workspace, tree->semi, most_numbers(tree)) &&
	    WORKSPACE_ALLOCATE(workspace, tree->points_to_parent, most_numbers(tree) / 64 + 1) &&
	    WORKSPACE_ALLOCATE(workspace, tree->buckets, bucket_count(tree)))
		search_roots(&search);
	else
		search.error = -ENOMEM;
	WORKSPACE_RELEASE(workspace, search.numbers, most_numbers(tree));
	number_list_free(&search.stack.spilled);
	return search.error;
}

void search_tree_free_edges(struct search_tree *tree)
{
	struct workspace *workspace = tree->graph->workspace;

	for (size_t i = 0; tree->buckets && i < bucket_count(tree); i++)
		number_list_free(&tree->buckets[i].edges);
	WORKSPACE_RELEASE(workspace, tree->buckets, bucket_count(tree));
	WORKSPACE_RELEASE(workspace, tree->points_to_parent, most_numbers(tree) / 64 + 1);
	WORKSPACE_RELEASE(workspace, tree->semi, most_numbers(tree));
}

void search_tree_free(struct search_tree *tree)
{
	search_tree_free_edges(tree);
	number_list_free(&tree->steps);
}
