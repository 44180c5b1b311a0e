/* SPDX-License-Identifier: MIT */
/* The objects of a graph that own native memory, and how much. */
#pragma once

#include "model/events/native_owners.h"
#include "model/graph/graph.h"
#include "model/graph/number_list.h"

/* One block of native memory that has not been freed. */
struct owner_object {
	enum owner_kind kind;
	uint32_t node;	  /* what the program uses; NO_NODE once a collection has found it dead */
	uint32_t witness; /* what shows that the block exists: the same, or its Cleaner */
	int64_t bytes;
};

/* The graph's `classes.choose_number`, to be set before it is read. */
const struct java_field *owner_objects_choose_number(const struct java_classes *classes,
						     const struct java_class *class);

/* Adds them to a list, from a finished graph. */
int owner_objects_list(const struct graph *graph, struct number_list *list);
bool owner_objects_next(struct number_reader *reader, struct owner_object *owner);
