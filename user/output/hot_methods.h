/* SPDX-License-Identifier: MIT */
/* A flat profile: each method's self and total samples in a call tree. */
#pragma once

#include "model/analysis/call_tree.h"
#include "user/output/table.h"

#define NO_FRAMES "[no frames]"

extern const struct field hot_method_fields[];

/* Puts a row for each of the hottest methods, and then one for all the others. */
void hot_methods_each(const struct call_tree *tree, size_t most_rows,
		      void (*put)(void *to, struct row row), void *to);
