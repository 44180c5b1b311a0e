/* SPDX-License-Identifier: MIT */
/* The objects of a heap and the references between them, stored compactly. */
#pragma once

#include "model/graph/classes.h"
#include "model/graph/roots.h"
#include "model/graph/workspace.h"

#define NO_NODE UINT32_MAX
/* The slot of a reference that is no field or element: a root_link, or a stack chunk's. */
#define HIDDEN_SLOT UINT32_MAX
/* That of an object's reference to its class's mirror: see graph_next_strong(). */
#define CLASS_SLOT (UINT32_MAX - 1)
#define GRAPH_MOST_NODES (UINT32_MAX - 2)
/* Objects are stored, and forgotten, by the block of addresses that they start in. */
#define GRAPH_BLOCK_BYTES 65536

struct graph_object {
	uint64_t address; /* a multiple of 8, and not 0 */
	uint32_t class;
	/* An array's. For a mirror, the class that it stands for, or NO_CLASS. Otherwise 0. */
	uint32_t length;
	/* A graph has one of these two, or neither. */
	union {
		uint64_t values_at; /* where the reader has put its values; or 0 */
		uint64_t number;    /* the value of its class's `number` field; or 0 */
	};
};

/*
 * `slot` is an array's index or an index in the class's `fields`. A mirror's statics follow its
 * fields. Null references have no edge.
 */
struct graph_edge {
	uint32_t slot;
	uint64_t target; /* an address while the graph is built; a node once it is finished */
};

struct graph_store;

struct graph {
	struct workspace *workspace;
	struct java_classes classes; /* the reader fills in these three */
	struct roots roots;
	struct heap_reading reading;
	int64_t epoch;	     /* of a JVM's heap: the `moves` at which its objects lay there */
	int64_t epoch_ns;    /* a time in it, on the monotonic clock */
	uint32_t node_count; /* once it is finished. Nodes are numbered by address. */
	struct graph_store *store;
};

int graph_init(struct graph *graph, struct workspace *workspace);
void graph_free(struct graph *graph);

/* Building. Several threads may build at once, each in blocks of its own. */

/* Replaces any object at that address. Edges come in rising order of their slots. */
int graph_add(struct graph *graph, const struct graph_object *object,
	      const struct graph_edge *edges, size_t count);
/* Further edges of the object that was last added to its block, as for a long array. */
int graph_add_edges(struct graph *graph, uint64_t address, const struct graph_edge *edges,
		    size_t count);
/* The bounds are multiples of GRAPH_BLOCK_BYTES. Edges to these objects stay. */
void graph_forget(struct graph *graph, uint64_t start, uint64_t end);

/* What an object's next edge is stored relative to. */
struct edge_base {
	uint64_t target;
	uint32_t slot;
	bool follows; /* the last target, as in an array; else it stays the object itself */
};

/* Reads one object's edges, at any time. The rest of it is the graph's own. */
struct graph_cursor {
	struct graph_object object;
	const struct graph *graph;
	const uint8_t *at;
	const uint8_t *end; /* NULL while the graph is built */
	struct edge_base base;
	bool is_past_mirror;
};

/*
 * Calls `visit` for each object that starts in the range, while nothing is added there. Those of
 * one block come in the order of their addresses.
 */
void graph_each(const struct graph *graph, uint64_t start, uint64_t end,
		void (*visit)(void *context, struct graph_cursor *cursor), void *context);
bool graph_next_edge(struct graph_cursor *cursor, struct graph_edge *edge);

/*
 * Numbers the objects, and makes the roots' links edges. Edges to no object are skipped from now
 * on, and added to `reading.unresolved`. Returns -EOVERFLOW for more than GRAPH_MOST_NODES objects,
 * and -EINVAL if one has no class.
 */
int graph_finish(struct graph *graph);

/* Of a finished graph */

uint32_t graph_find(const struct graph *graph, uint64_t address); /* or NO_NODE */
void graph_open(const struct graph *graph, uint32_t node, struct graph_cursor *cursor);
/* The same, but faster, as it leaves the object's address 0. */
void graph_peek(const struct graph *graph, uint32_t node, struct graph_cursor *cursor);
/* Of a node that will be opened soon. */
void graph_prefetch(const struct graph *graph, uint32_t node);

/*
 * The edges that keep objects strongly reachable: all but a Reference's referent, and last the one
 * to the mirror of the object's class, unless that class is permanent.
 */
bool graph_next_strong(struct graph_cursor *cursor, struct graph_edge *edge);
