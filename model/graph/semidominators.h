/* SPDX-License-Identifier: MIT */
/* Lengauer and Tarjan's semidominators of a search tree. */
#pragma once

#include "model/graph/search_tree.h"

/*
 * Most are the parent. For each of the others, from the highest number down, this adds to `found`
 * how far below the number it is, and then how far the number is below the one before, or below
 * the tree's count. It returns the last such number, or that count, or a negative error.
 * The tree's edges are used up.
 */
int64_t semidominators_find(struct search_tree *tree, struct number_list *found);
