/* SPDX-License-Identifier: MIT */
/* Whether a collector has moved or freed objects since they were read, and where. */
#pragma once

#include "model/array.h"
#include "user/heap/references.h"
#include "user/heap/walk.h"

/* What was read between two equal epochs that are not `is_moving` is of one arrangement. */
struct heap_epoch {
	int64_t moves;	    /* rises with any collection that moves or frees objects; or UNKNOWN */
	int64_t old_moves;  /* the same, for those that may touch more than `young` and `vacated` */
	bool is_moving;	    /* objects and roots must not be read now */
	bool is_compacting; /* and is known to be in a full collection */
};

/* In rising order. */
typedef ARRAY(struct address_range) address_ranges;

struct heap_ranges {
	address_ranges used;	/* that may hold objects: one for each space or region */
	address_ranges settled; /* the parts of those in which nothing is allocated in this epoch */
	address_ranges young;	/* whose objects the next move takes away; it may exceed `used` */
	address_ranges vacated; /* others, freed or evacuated since the last reading */
	bool compacts_young;	/* a collection of old may leave objects in young */
	int64_t used_bytes;
};

/* The first member of each collector's own state. */
struct heap_moves {
	/* One system call, as it follows every batch of reads. Any thread may call it. */
	struct heap_epoch (*epoch)(const struct heap_moves *moves, struct memory *memory);
	/* Adds them to empty lists, and reads whatever references_decode() needs in this epoch. */
	int (*read_ranges)(struct heap_moves *moves, struct heap_ranges *ranges);
	/* Where to read an address, if the heap is mapped more than once; or NULL. Any thread too.
	 */
	uint64_t (*view)(const struct heap_moves *moves, uint64_t address);
	void (*close)(struct heap_moves *moves);
};

typedef int heap_moves_opener(struct heap_moves **moves, struct references *references,
			      struct fault *fault);

heap_moves_opener contiguous_moves_open, g1_moves_open, shenandoah_moves_open, zgc_moves_open;

/* For the JVM's collector. */
heap_moves_opener heap_moves_open;

int heap_moves_read(struct heap_moves *moves, struct heap_ranges *ranges);

/* Whether all that was read since that epoch was seen is of its arrangement. */
bool heap_moves_hold(const struct heap_moves *moves, struct memory *memory,
		     const struct heap_epoch *epoch);

/* Ignores an empty range. False without memory. */
bool heap_ranges_add(address_ranges *ranges, uint64_t start, uint64_t end);

/* The first range that ends after the address, or NULL. */
const struct address_range *heap_ranges_next(const address_ranges *ranges, uint64_t address);
bool heap_ranges_have(const address_ranges *ranges, uint64_t address);
void heap_ranges_free(struct heap_ranges *ranges);
