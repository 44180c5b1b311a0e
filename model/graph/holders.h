/* SPDX-License-Identifier: MIT */
/* The holders of a heap, each with its size and its path. */
#pragma once

#include "model/graph/group_tree.h"

/* Fills in the summary's holders. */
int holders_list(const struct path_groups *groups, const struct group_tree *tree,
		 struct heap_summary *summary);
