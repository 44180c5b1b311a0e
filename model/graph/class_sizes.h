/* SPDX-License-Identifier: MIT */
/* A heap's objects summed by class, and by how strongly they are reachable. */
#pragma once

#include "model/analysis/heap_summary.h"
#include "model/graph/dominators.h"
#include "model/graph/selection.h"

/* Fills in the summary's totals and classes. */
int class_sizes_sum(const struct selection *selection, const struct dominators *dominators,
		    struct heap_summary *summary);
