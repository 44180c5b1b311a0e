/* SPDX-License-Identifier: MIT */
/* How strongly each object of a finished graph is reachable, and the dominator tree. */
#pragma once

#include "model/graph/reach.h"
#include "model/graph/size_sums.h"

/*
 * The tree has the strongly reachable objects. They are known by their position in its preorder:
 * 0 is a virtual root above all roots, and p retains the positions from p to p + objects[p],
 * exclusive. So p's first child is p + 1, and the child after c is c + objects[c].
 */
struct dominators {
	struct graph *graph;
	uint32_t count;	   /* of positions */
	uint32_t *nodes;   /* by position; NO_NODE at 0 */
	uint32_t *objects; /* by position; the virtual root counts itself too */
	struct size_sums sizes;
	uint8_t *reach; /* four bits a node */
};

/* Free them even when this fails. */
int dominators_find(struct dominators *dominators, struct graph *graph);
/* Leaves them zeroed. */
void dominators_free(struct dominators *dominators);

/* Of the objects at the positions from `start` to `end`, exclusive. */
static inline int64_t dominators_bytes(const struct dominators *dominators, uint32_t start,
				       uint32_t end)
{
	return size_sums_before(&dominators->sizes, end) -
	       size_sums_before(&dominators->sizes, start);
}

static inline struct amount dominators_retained(const struct dominators *dominators,
						uint32_t position)
{
	uint32_t objects = dominators->objects[position];

	return (struct amount){ objects - (position == 0),
				dominators_bytes(dominators, position, position + objects) };
}

static inline enum reach dominators_reach(const struct dominators *dominators, uint32_t node)
{
	return reach_of(dominators->reach, node);
}
