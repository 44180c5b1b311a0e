/* SPDX-License-Identifier: MIT */
/*
 * A depth-first search of the strong edges, which keeps what semidominators need. Objects are
 * numbered in the order of their discovery, from 1; the virtual root is 0.
 */
#pragma once

#include "model/graph/number_list.h"
#include "model/graph/reach.h"

#define BUCKET_TARGETS 65536
#define NEAR_PARENTS 4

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
	struct number_list steps; /* for search_tree_next() */

	/* By number: its lowest predecessor so far, or 0 if another root reaches it too. */
	uint32_t *semi;
	/* Edges to lower numbers. Those to the parent, as in a doubly linked list, take one bit. */
	uint64_t *points_to_parent;
	struct edge_bucket *buckets;
};

/* Start it with the first chunk of the tree's `steps`. */
struct search_reader {
	struct number_reader steps;
	uint32_t number;
	uint32_t node;
	uint32_t parent;
	uint32_t far_parent;
};

/*
 * Each number has the step to its node, and two bits for how far below it its parent is. If those
 * are 0, the step to it from the last such parent follows.
 */
static inline bool search_tree_next(struct search_reader *reader)
{
	if (!reader->steps.chunk)
		return false;

	uint64_t code = number_list_read(&reader->steps);

	reader->number++;
	reader->node = step_from(reader->node, code / NEAR_PARENTS);
	if (code % NEAR_PARENTS)
		reader->parent = reader->number - code % NEAR_PARENTS;
	else
		reader->parent = reader->far_parent =
			step_from(reader->far_parent, number_list_read(&reader->steps));
	return true;
}

/* Marks what it finds as strongly reachable. Free the tree even when this fails. */
int search_tree_build(struct search_tree *tree, const struct graph *graph,
		      struct reach_marks *marks);
/* Leaves `steps`. */
void search_tree_free_edges(struct search_tree *tree);
void search_tree_free(struct search_tree *tree);
