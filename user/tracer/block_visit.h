/* SPDX-License-Identifier: MIT */
/* One worker's reading of the objects of a block that it holds. */
#pragma once

#include "user/tracer/marker.h"

#define MOST_NEARBY 4096

struct held_block {
	struct traced_block *block; /* NULL if none is; the image may still be of use */
	uint64_t last_use;
	/* Taken from the block for this batch */
	struct offset_set pending;
	struct offset_set rereads;
	struct offset_set checks;
	struct block_image image;
};

struct marker_worker {
	struct marker *marker;
	struct object_parser parser;
	struct marker_counts counts; /* since they were last added to the marker's */
	uint64_t batches;
	int64_t starved_batches; /* in a row, that had hardly anything to read */
	ARRAY(char) copy;	 /* of an object that is not in an image */
	ARRAY(char) values;	 /* that wait to be written at `values_at` */
	uint64_t values_at;
	size_t values_room; /* that is reserved there */
	size_t nearby_count;
	uint16_t nearby[MOST_NEARBY]; /* targets in the block that is being read */
	struct held_block held[IMAGES];
};

/* Takes the block's work, and says in the image which pages it needs. */
int block_visit_plan(struct marker_worker *worker, struct held_block *held);

/* After the images were loaded. */
int block_visit(struct marker_worker *worker, struct held_block *held);

/* Ends a batch. Unless it is `done`, its work goes back to the block. */
int block_visit_end(struct marker_worker *worker, struct held_block *held, bool done);

int block_visit_flush_values(struct marker_worker *worker);

/* Notes a reference from that block. Returns whether it leads out of old. */
static inline bool block_visit_note(const struct block_map *map, struct traced_block *block,
				    uint64_t target)
{
	block_filter_add(block->targets, target);
	return !(block_flags(map, target) & BLOCK_OLD);
}
