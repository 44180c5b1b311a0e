/* SPDX-License-Identifier: MIT */
/*
 * A depth-first search of the strong edges, which keeps what semidominators need. Objects are
 * numbered in the order of their discovery, from 1; the virtual root is 0.
 */
#pragma once

#include "model/graph/number_list.h"
#include "model/graph/reach.h"

#define BUCKET_TARGETS 65536

/*
 * The edges that lead back to one range of numbers, in the order of their sources. Each is the rise
 * of its source and the step to its target, from the edge before.
 */
struct edge_bucket {
	struct number_list edges;
	uint32_t source; /* of the last edge */
	uint32_t target;
};

struct search_tree {
	const struct graph *graph;
	uint32_t count;
	/* Both from number 1 on: the step to its node, and how far below it its parent is. */
	struct number_list nodes;
	struct number_list parents;

	/* By number: its lowest predecessor so far, or 0 if another root reaches it too. */
	uint32_t *semi;
	/* Edges to lower numbers. Those to the parent, as in a doubly linked list, take one bit. */
	uint64_t *points_to_parent;
	struct edge_bucket *buckets;
};

/* Marks what it finds as strongly reachable. Free the tree even when this fails. */
int search_tree_build(struct search_tree *tree, const struct graph *graph,
		      struct reach_marks *marks);
/* Leaves `nodes` and `parents`. */
void search_tree_free_edges(struct search_tree *tree);
void search_tree_free(struct search_tree *tree);
