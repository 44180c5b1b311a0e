/* SPDX-License-Identifier: MIT */
/* Stacks summed as a calling context tree. It is sent as its nodes in preorder. */
#pragma once

#include "model/events/trace.h"
#include "model/hash.h"

/* Beyond this, call_tree_add() truncates a stack, and call_tree_take() merges rare ones. */
#define MOST_NODES 300000
#define MOST_DEPTH (MOST_FRAMES + 4)

struct call_node {
	UT_hash_handle hh;
	struct call_node *child;
	struct call_node *sibling;
	int64_t samples; /* without those of its callees */
	int64_t bytes;
	/* The key, from here to the end of the name */
	struct call_node *parent;
	union {
		int64_t line;
		int64_t tid; /* of FRAME_THREAD */
	};
	int64_t kind;
	char name[]; /* and after it, the name of its source file */
};

/* Start it zeroed, and then set any of the three flags. */
struct call_tree {
	bool merges_threads;
	bool merges_lines;
	bool is_snapshot;     /* it has one sample of each thread, running or not */
	int64_t estimated;    /* samples that were not unwound, but extrapolated from others */
	int64_t merged_below; /* lighter stacks may have been merged with their neighbours; or 0 */
	unsigned short seed[3];
	struct call_node *nodes;
	struct call_node *roots;
	struct call_node *path[MOST_DEPTH]; /* of the latest observation */
	int64_t depth;
};

static inline int64_t call_tree_weight(const struct call_node *node, enum profile profile)
{
	return profile == PROFILE_CPU ? node->samples : node->bytes;
}

/* Returns the node where the trace ends, for the caller to add its weight; NULL without memory. */
struct call_node *call_tree_add(struct call_tree *tree, const struct trace *trace);
/* It may free nodes. Totals stay exact, and every share unbiased. */
void call_tree_take(struct call_tree *tree, const struct call *call);
void call_tree_free(struct call_tree *tree);

/* The next node in preorder, or the first after NULL. Updates `depth`. */
const struct call_node *call_tree_next(const struct call_tree *tree, const struct call_node *node,
				       int64_t *depth);
void call_tree_send(const struct call_tree *tree, const struct observation *stamp,
		    enum profile profile, struct sink sink);
/* The same as PROFILE_NATIVE. */
void call_tree_send_part(const struct call_tree *tree, const struct observation *stamp,
			 enum memory_part part, struct sink sink);

/* The nodes that have weight, the heaviest first and then a NULL. free() the list. */
const struct call_node **call_tree_leaves(const struct call_tree *tree);

/* The stack that ends at a node, or none for NULL. `trace->frames` must have room for MOST_FRAMES.
 */
void call_tree_trace(const struct call_node *node, struct trace *trace);
