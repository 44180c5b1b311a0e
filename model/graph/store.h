/* SPDX-License-Identifier: MIT */
/*
 * What lies behind graph.h. While a graph is built, each block has a log of its objects
 * (object_log.c). Finishing rewrites the logs as records in the order of the nodes (nodes.h).
 */
#pragma once

#include "model/graph/blocks.h"
#include "model/graph/varint.h"

#define LOG_CHUNK_BYTES 512

/* Which of an object's members are not 0, and so are stored. */
enum {
	HAS_LENGTH = 1,
	HAS_VALUES = 2,
	HAS_BITS = 2
};

#define COMMON_FORMS 15
#define COMMON_TARGETS 8

/* What graph_next_strong() needs of a class. */
struct class_edges {
	uint32_t mirror;   /* NO_NODE if it is permanent */
	uint32_t referent; /* CLASS_SLOT, which is never stored, if it has none */
};

struct graph_store {
	struct blocks blocks;

	pthread_mutex_t log_lock; /* of the next two */
	struct arena log_arena;
	struct log_chunk *free_chunks;

	bool is_finished;
	struct arena *node_arenas; /* one for each worker */
	struct node_span *spans;   /* the blocks that have nodes, by address */
	size_t span_count;
	uint32_t *span_hints; /* the span of each node whose low `hint_shift` bits are 0 */
	int hint_shift;
	uint64_t common_forms[COMMON_FORMS];
	uint32_t common_targets[COMMON_TARGETS]; /* nodes, such as Boolean.TRUE */
	struct class_edges *class_edges;
	size_t class_count;
};

/* Where each object of a block was last logged. */
struct logged_objects {
	uint64_t starts[BLOCK_WORDS / 64];
	const uint8_t *entries[BLOCK_WORDS]; /* valid where `starts` has a bit */
};

bool object_log_is_empty(const struct block *block);
void object_log_list(const struct block *block, struct logged_objects *objects);
/* Returns the first start from `word` on, or BLOCK_WORDS. */
uint32_t object_log_next_start(const struct logged_objects *objects, uint32_t word);
void object_log_open(const struct block *block, const uint8_t *entry, struct graph_cursor *cursor);
bool object_log_next_edge(struct graph_cursor *cursor, struct graph_edge *edge);

static inline unsigned stored_members(const struct graph_object *object)
{
	return (object->length ? HAS_LENGTH : 0) | (object->values_at ? HAS_VALUES : 0);
}

/* An object's class and stored members, as one number. */
static inline uint64_t form_of(const struct graph_object *object)
{
	return (uint64_t)object->class << HAS_BITS | stored_members(object);
}

static inline uint8_t *put_members(uint8_t *at, const struct graph_object *object)
{
	if (object->length)
		at = varint_put(at, object->length);
	return object->values_at ? varint_put(at, object->values_at) : at;
}

static inline const uint8_t *take_members(const uint8_t *at, unsigned members,
					  struct graph_object *object)
{
	object->length = members & HAS_LENGTH ? varint_take(&at) : 0;
	object->values_at = members & HAS_VALUES ? varint_take(&at) : 0;
	return at;
}

static inline struct edge_base first_edge_base(const struct graph_object *object, uint64_t self)
{
	return (struct edge_base){ self, 0, object->length };
}

static inline void advance_edge_base(struct edge_base *base, struct graph_edge edge)
{
	base->target = base->follows ? edge.target : base->target;
	base->slot = edge.slot + (edge.slot != HIDDEN_SLOT);
}
