/* SPDX-License-Identifier: MIT */
/* Walking a finished graph: through all its objects, or along a named field. */
#pragma once

#include <errno.h>

#include "model/graph/graph.h"

/* How far ahead a loop over all objects prefetches. */
#define PREFETCHED_NODES 12
#define NODES_BETWEEN_REPORTS 65536

/* Reports progress now and then. Returns 0, or -ECANCELED. */
static inline int graph_walk_report(const struct graph *graph, const char *step, size_t done)
{
	struct workspace *workspace = graph->workspace;

	if (done % NODES_BETWEEN_REPORTS ||
	    workspace->progress(workspace, step, done, graph->node_count))
		return 0;
	return -ECANCELED;
}

/* What the first field of that name refers to; or NO_NODE, as for a `node` that is NO_NODE. */
uint32_t graph_follow(const struct graph *graph, uint32_t node, const char *field);
