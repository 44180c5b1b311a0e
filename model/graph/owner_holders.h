/* SPDX-License-Identifier: MIT */
/* The holders of the objects that own native memory, weighted by native bytes. */
#pragma once

#include "model/graph/owner_objects.h"

/* The graph is finished, and was read with owner_objects_choose_number(). */
int owner_holders_find(struct native_holders *holders, struct graph *graph);
