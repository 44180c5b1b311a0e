/* SPDX-License-Identifier: MIT */
/* The tree of shortest paths from the roots, by breadth-first search. */
#pragma once

#include "model/graph/path_origins.h"

/* A label is an index, and these flags. An object's children are next to one another. */
#define LABEL_INDEX (MOST_STEPS - 1)
#define LABEL_ORIGIN (1U << 29) /* it has no parent */
#define LABEL_FIRST_CHILD (1U << 30)
#define LABEL_PARENT (1U << 31)

/* A step, and the class of the object that it leads to. */
struct arrival {
	uint32_t step;
	uint32_t class;	 /* a namesake */
	uint32_t thread; /* of an origin; or NO_THREAD */
	bool is_loader;
};

/*
 * A class's mirror is the child of its loader, so that a loader's path tells what keeps it alive.
 * Where that is the mirror itself, a placeholder with NO_NODE stands for it above the loader.
 */
struct shortest_paths {
	size_t count;
	size_t capacity;
	/* These three are in the order of the search. */
	uint32_t *nodes;
	uint32_t *labels;  /* their indexes are in `arrivals` */
	uint32_t *weights; /* of the selected objects at or below it, in `weight_bytes` */
	int64_t weight_bytes;
	int64_t selected_bytes;
	ARRAY(struct arrival) arrivals;
};

/* Free them even when this fails. */
int shortest_paths_find(struct shortest_paths *paths, struct path_steps *steps);
void shortest_paths_free(struct shortest_paths *paths, struct workspace *workspace);
