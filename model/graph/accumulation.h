/* SPDX-License-Identifier: MIT */
/* Which path groups are holders: the points where the heap's bytes accumulate. */
#pragma once

#include "model/graph/group_tree.h"

struct group_role {
	bool is_holder;
	/* Loaders in use, which several roots reach. Their classes' statics count as roots. */
	bool is_application;
};

/* `roles` is by group. No holder is below another, but for those of an application's loader. */
int accumulation_find(const struct path_groups *groups, const struct group_tree *tree,
		      struct group_role *roles);
