/* SPDX-License-Identifier: MIT */
/* Roots for the objects whose holders were in the lost part of a dump. */
#pragma once

#include "model/graph/graph.h"

/* Adds to a finished graph the fewest of ROOT_UNKNOWN that make every object reachable. */
int hprof_add_lost_roots(struct graph *graph);
