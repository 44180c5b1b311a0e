/* SPDX-License-Identifier: MIT */
/* From a finished object graph to its classes, its holders and its dominator tree. */
#pragma once

#include "model/analysis/heap_summary.h"
#include "model/graph/selection.h"

/* With a `class`, the holders are those of its instances. Free the summary even when this fails. */
int graph_summarize(struct graph *graph, const char *class, struct heap_summary *summary);
/* The same, for a selection that has been set up. */
int graph_summarize_selection(const struct selection *selection, struct heap_summary *summary);
