/* SPDX-License-Identifier: MIT */
/* Stacks added up as a tree of calls. As observations, it is its nodes in preorder. */
#pragma once

#include "model/trace.h"
#include "user/base/hash.h"

/* Beyond this, a new stack counts as cut short. */
#define MOST_NODES 300000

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

/* Start it zeroed, but for the first two. */
struct tree {
	bool merges_threads;
	bool merges_lines;
	struct node *nodes;
	struct node *roots;
	struct node *path[MOST_FRAMES + 4]; /* of the latest observation */
	int64_t depth;
};

/* The node where a trace ends, for its weights to be added to. NULL without memory. */
struct node *tree_add(struct tree *tree, const struct trace *trace);
void tree_take(struct tree *tree, const struct call *call);
void tree_free(struct tree *tree);

/* In preorder: NULL gives the first. `depth` follows along. */
const struct node *tree_next(const struct tree *tree, const struct node *node, int64_t *depth);
void tree_send(const struct tree *tree, const struct observation *stamp, enum profile profile,
	       struct sink sink);

/* The nodes that have weight, the heaviest first and then a NULL. free() the list. */
const struct node **tree_leaves(const struct tree *tree);

/* The trace must have room for its frames. */
void tree_trace(const struct node *node, struct trace *trace);
