/* SPDX-License-Identifier: MIT */
/* A weighted sample of a heap's objects, with their paths from the roots; and who holds most. */
#pragma once

#include "model/events/lookahead.h"
#include "user/tracer/field_search.h"

struct partial_object {
	struct graph_object object;
	int64_t weight;
};

struct partial_edge {
	uint64_t from;
	struct graph_edge edge;
};

/* Set `heap`, and the rest to zero. */
struct partial_graph {
	const struct heap_view *heap;
	ARRAY(struct partial_object) objects;
	ARRAY(struct partial_edge) edges;
	struct key_table by_address;
};

/* The weights of one object add up. */
int partial_graph_add(struct partial_graph *partial, const struct graph_object *object,
		      int64_t weight);
int partial_graph_link(struct partial_graph *partial, uint64_t from, uint32_t slot, uint64_t to);

/* Adds what leads to its objects in a search, as far as those references are still there. */
int partial_graph_add_paths(struct partial_graph *partial, const struct field_search *search);

/* `rooted` becomes the weight that the roots reach. */
int partial_graph_find_holder(struct partial_graph *partial, struct workspace *workspace,
			      struct held *held, int64_t *rooted);
void partial_graph_free(struct partial_graph *partial);
