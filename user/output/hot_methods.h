/* SPDX-License-Identifier: MIT */
/* Each method's part of a tree of calls: its own, and with its callees. */
#pragma once

#include "model/analysis/call_tree.h"
#include "user/output/table.h"

#define NO_FRAMES "[no frames]"

/* At most so many methods by their CPU samples, and then one row for all the others. */
void hot_methods_print(const struct page *page, const struct call_tree *tree, size_t most_rows);
void hot_methods_html(FILE *out, const struct call_tree *tree, size_t most_rows);
