/* SPDX-License-Identifier: MIT */
/* The classes of a graph by name, and which of its objects the holders are ranked by. */
#pragma once

#include "model/graph/graph.h"

struct selection {
	struct graph *graph;
	/* By class: the first one of the same name, and for that one, how many have the name. */
	uint32_t *namesake;
	uint32_t *definitions;

	bool is_all;
	uint32_t class; /* a namesake; or NO_CLASS, if none has the name */
	/* The caller may set these, by node. */
	const int64_t *weights; /* in place of sizes; unless `is_all`, they also select */
	const uint8_t *tenures; /* an enum tenure, by which each holder's bytes are summed */
};

/* Selects the instances of `class`, or all objects for NULL. Free it even when this fails. */
int selection_init(struct selection *selection, struct graph *graph, const char *class);
void selection_free(struct selection *selection);

static inline bool selection_has(const struct selection *selection,
				 const struct graph_object *object)
{
	return selection->is_all || selection->namesake[object->class] == selection->class;
}

/* Copies as much as fits, with '?' for each control character. */
void copy_name(char *to, size_t size, const char *name);
