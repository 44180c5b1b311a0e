/* SPDX-License-Identifier: MIT */
/* How strongly each object is reachable. */
#pragma once

#include "model/graph/graph.h"
#include "model/graph/number_list.h"

/* Each is the strongest way in which the roots reach an object. */
enum reach {
	REACH_STRONG,
	REACH_SOFT,
	REACH_WEAK,  /* or phantom */
	REACH_FINAL, /* only through a FinalReference's referent */
	REACH_NONE,
};

struct reach_marks {
	const struct graph *graph;
	uint8_t *nibbles;			/* four bits a node */
	struct number_list pending[REACH_NONE]; /* nodes that have at least this reach */
};

static inline size_t reach_bytes(const struct graph *graph)
{
	return graph->node_count / 2 + 1;
}

static inline enum reach reach_of(const uint8_t *nibbles, uint32_t node)
{
	return nibbles[node / 2] >> node % 2 * 4 & 15;
}

/* `nibbles` has reach_bytes(), and stays the caller's. */
void reach_init(struct reach_marks *marks, const struct graph *graph, uint8_t *nibbles);
void reach_free(struct reach_marks *marks);

/* For a node that had no mark, with a cursor just opened on it. Its referent is marked later. */
void reach_mark(struct reach_marks *marks, uint32_t node, const struct graph_cursor *cursor,
		enum reach reach);
/* Marks every node, where none has a mark yet. */
int reach_mark_all(struct reach_marks *marks);
/* Once all that is strongly reachable is marked, this marks the rest. */
int reach_mark_weaker(struct reach_marks *marks);
