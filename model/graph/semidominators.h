/* SPDX-License-Identifier: MIT */
/* Lengauer and Tarjan's semidominators of a search tree. */
#pragma once

#include "model/graph/search_tree.h"

/* A stack of the numbers whose semidominator is not their parent, with the lowest on top. */
struct semidominators {
	uint32_t number;
	uint32_t semi;
	struct number_list below; /* each as steps from the one above */
};

/* It uses up the tree's edges. Free `below` even when this fails. */
int semidominators_find(struct semidominators *found, struct search_tree *tree);

/* Call it for each number in rising order. */
uint32_t semidominators_take(struct semidominators *found, uint32_t number, uint32_t parent);
