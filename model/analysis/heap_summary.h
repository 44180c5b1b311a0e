/* SPDX-License-Identifier: MIT */
/* One heap snapshot, as its observations tell it. */
#pragma once

#include "model/analysis/call_tree.h"
#include "model/array.h"

/* Start it zeroed. */
struct heap_summary {
	int64_t time_ns;
	int64_t uptime_ns;
	struct heap_totals totals;
	ARRAY(struct heap_class) classes; /* by reachable bytes, largest first */
	ARRAY(struct holder) holders;	  /* largest first; none lies inside another */
	/*
	 * The top of the dominator tree in preorder, with like siblings merged, as calls of
	 * PROFILE_HEAP. `bytes` and `samples` (objects) leave out what the node's children have.
	 * The first is the root, a FRAME_THREAD.
	 */
	ARRAY(struct call) tree;
};

/* Returns whether the observation completes a snapshot. The next needs a zeroed summary. */
bool heap_summary_take(struct heap_summary *summary, const struct observation *observation);
void heap_summary_send(const struct heap_summary *summary, struct observation stamp,
		       struct sink sink);
/* Leaves it zeroed. */
void heap_summary_free(struct heap_summary *summary);
