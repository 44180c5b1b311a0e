/* SPDX-License-Identifier: MIT */
/* Stacks added up as a tree of calls. As observations, it is its nodes in preorder. */
#pragma once

#include "model/events/trace.h"
#include "model/hash.h"

/* Beyond this, call_tree_add() counts a stack as cut short, and call_tree_take() merges rare
 * stacks. */
#define MOST_NODES 300000
#define MOST_DEPTH (MOST_FRAMES + 4)

struct node {
	UT_hash_handle hh;
	struct node *child;
	struct node *sibling;
	int64_t samples; /* its own */
	int64_t bytes;
	/* The key, from here to the end of the name */
	struct node *parent;
	int64_t line; /* of a thread: its id */
	int64_t kind;
	char name[];
};

/* Start it zeroed, but for the first three. */
struct call_tree {
	bool merges_threads;
	bool merges_lines;
	bool is_snapshot;     /* it has one sample of each thread, running or not */
	int64_t estimated;    /* samples that were not unwound, for which others stand */
	int64_t merged_below; /* lighter stacks may have been merged with their neighbours; or 0 */
	unsigned short seed[3];
	struct node *nodes;
	struct node *roots;
	struct node *path[MOST_DEPTH]; /* of the latest observation */
	int64_t depth;
};

/* The node where a trace ends, for its weights to be added to. NULL without memory. */
struct node *call_tree_add(struct call_tree *tree, const struct trace *trace);
/* It may free nodes. Totals stay exact, and every share unbiased. */
void call_tree_take(struct call_tree *tree, const struct call *call);
void call_tree_free(struct call_tree *tree);

/* In preorder: NULL gives the first. `depth` follows along. */
const struct node *call_tree_next(const struct call_tree *tree, const struct node *node,
				  int64_t *depth);
void call_tree_send(const struct call_tree *tree, const struct observation *stamp,
		    enum profile profile, struct sink sink);

/* The nodes that have weight, the heaviest first and then a NULL. free() the list. */
const struct node **call_tree_leaves(const struct call_tree *tree);

/* The trace must have room for its frames. */
void call_tree_trace(const struct node *node, struct trace *trace);
