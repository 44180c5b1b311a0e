/* SPDX-License-Identifier: MIT */
/* Whether a collector has moved or freed objects since they were read, and where. */
#pragma once

#include "model/array.h"
#include "user/heap/references.h"
#include "user/heap/walk.h"

/* What was read between two equal epochs that are not `is_moving` is of one arrangement. */
struct heap_epoch {
	int64_t moves;	   /* rises with any collection that moves or frees objects */
	int64_t old_moves; /* the same, for those that may touch more than `young` and `vacated` */
	bool is_moving;	   /* objects and roots must not be read now */
};

struct heap_ranges {
	ARRAY(struct address_range) used;    /* that may hold objects, in rising order */
	ARRAY(struct address_range) young;   /* whose objects the next move takes away */
	ARRAY(struct address_range) vacated; /* others, freed or evacuated since the last reading */
	int64_t used_bytes;
};

/* The first member of each collector's own state. */
struct heap_moves {
	/* One system call, as it follows every batch of reads. Any thread may call it. */
	struct heap_epoch (*epoch)(const struct heap_moves *moves, struct memory *memory);
	/* Reads them anew, and whatever references_decode() needs in this epoch. */
	int (*read_ranges)(struct heap_moves *moves, struct heap_ranges *ranges);
	void (*close)(struct heap_moves *moves);
};

typedef int heap_moves_opener(struct heap_moves **moves, struct references *references,
			      struct fault *fault);

heap_moves_opener contiguous_moves_open, g1_moves_open, shenandoah_moves_open, zgc_moves_open;
