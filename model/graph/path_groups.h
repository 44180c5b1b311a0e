/* SPDX-License-Identifier: MIT */
/*
 * A group is the objects of one class that the same shortest path leads to, with array indexes and
 * repeated links left out. Groups form a tree. Only those that lead to a fair part of the selected
 * bytes are kept, so a few thousand describe any heap.
 */
#pragma once

#include "model/graph/path_steps.h"

/* It stands for the virtual root, and for every object that is in no other. */
#define ROOT_GROUP 0
#define MOST_GROUP_DEPTH 96

struct path_group {
	uint32_t parent; /* an earlier group */
	uint32_t step;
	uint32_t class;
	uint32_t depth;
	bool is_loader;	   /* the mirrors of the loaders' classes are in the group too */
	bool is_recursive; /* the steps below it come back to its own, again and again */

	int64_t instances;     /* that the step leads to */
	int64_t links;	       /* further objects, which those lead to through a repeated link */
	int64_t elements;      /* of its arrays */
	int64_t classes;       /* that its loaders define */
	int64_t own_classes;   /* that no other loader does */
	int64_t bytes;	       /* selected, whose shortest path goes through the group */
	int64_t largest_bytes; /* the same, for one instance */

	/* Of an origin: the Boyer-Moore majority vote among its threads, by bytes. */
	uint32_t thread;
	int64_t thread_lead;
};

struct path_groups {
	struct path_steps steps;
	ARRAY(struct path_group) list;
	int64_t least_bytes;
	uint16_t *of_node;
};

/* Free them even when this fails. */
int path_groups_find(struct path_groups *groups, const struct selection *selection);
void path_groups_free(struct path_groups *groups);

static inline const struct path_step *path_groups_step(const struct path_groups *groups,
						       const struct path_group *group)
{
	return &groups->steps.list.items[group->step];
}

/* Appends the group's own step, with the name of its thread or pool. */
void path_groups_add_step(char text[PATH_BYTES], const struct path_groups *groups,
			  const struct path_group *group);
