/* SPDX-License-Identifier: MIT */
/*
 * Arrays that are longer than a block. They are read in pieces, over several epochs if need be, and
 * only a piece that a collection has made stale is read again. They enter the graph at the end.
 */
#pragma once

#include "user/tracer/block_visit.h"

enum piece_flag {
	PIECE_UNREAD = 1,
	/* As the sets of a traced_block */
	PIECE_REMEMBERED = 2,
	PIECE_STALE = 4,
	PIECE_UNCHECKED = 8,
	PIECE_WATCHED = 16,
	PIECE_DUE = 32, /* to be read */
	PIECE_IS_READ = 64,
};

struct array_piece {
	void *targets;	/* as wide as the heap's references; NULL while all are null */
	uint32_t round; /* in which it was read */
	uint8_t flags;
};

struct long_array {
	struct graph_object object;
	uint64_t elements; /* their address */
	int64_t bytes;	   /* of the elements */
	bool has_references;
	bool has_due;
	size_t count;
	struct array_piece *pieces;
};

/* Makes all its pieces due. */
int long_array_add(struct marker *marker, struct traced_block *block,
		   const struct parsed_object *parsed);
void long_array_remove(struct marker *marker, struct traced_block *block);

/* Adds a flag to the pieces that have any of `having`, and returns whether there are some. */
bool long_array_flag(struct long_array *array, unsigned having, enum piece_flag flag);

/* Reads the pieces that are due. */
int long_array_read(struct marker_worker *worker, struct traced_block *block);

/* Flags the pieces that refer into blocks that were forgotten since they were read. */
void long_array_find_stale(const struct marker *marker, struct long_array *array);

/* Adds it to the graph, without its stale references, and removes it. */
int long_array_store(struct marker *marker, struct traced_block *block);
