/* SPDX-License-Identifier: MIT */
/* The dominator tree, with the siblings of one path group merged and its chains folded. */
#pragma once

#include "model/analysis/heap_summary.h"
#include "model/graph/dominators.h"
#include "model/graph/path_groups.h"

struct tree_entry {
	uint32_t parent; /* an earlier entry; the first is the virtual root */
	uint32_t group;
	bool is_nested; /* below an entry of the same group */
	/* These leave out the entries below. */
	struct amount own;
	struct amount selected;
	int64_t tenured[TENURES];
};

/* Start it zeroed, and free() its items. */
struct group_tree {
	ARRAY(struct tree_entry) entries;
};

int group_tree_build(struct group_tree *tree, const struct path_groups *groups,
		     const struct dominators *dominators);

/* Fills in the summary's tree with the largest entries. */
int group_tree_summarize(const struct group_tree *tree, const struct path_groups *groups,
			 struct heap_summary *summary);
