/* SPDX-License-Identifier: MIT */
/* For loops that visit each object of a graph. */
#pragma once

#include <errno.h>

#include "model/graph/graph.h"

/* How far ahead such a loop prefetches. */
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
