/* SPDX-License-Identifier: MIT */
/* What the simulated heap did with some objects, and by which rule. */
#pragma once

#include "model/number.h"

/* The rule by which the simulator moved objects. */
enum move_rule {
	MOVE_NONE,
	/* In a young collection. `figure`: the threshold, the room left, or the desired size */
	MOVE_AGED,
	MOVE_TENURED,
	MOVE_OVERFLOWED,
	MOVE_STUCK,
	MOVE_THRESHOLD_LOWERED,
	/* Allocation straight into old. `figure`: the limit that it passed */
	MOVE_PRETENURED,
	MOVE_OVER_EDEN,
	MOVE_HALF_EDEN,
	MOVE_HEAP_TIGHT,
	MOVE_HUMONGOUS,
	/* In a full collection */
	MOVE_COMPACTED,
	MOVE_LEFT_YOUNG,
	MOVE_DEAD_FILLER,
	MOVE_DENSE_PREFIX,
	/* Concurrent work. `bytes`: old's occupancy; `figure`: the percentage that it passed */
	MOVE_CMS_OCCUPANCY,
	MOVE_CMS_BOOTSTRAP,
	MOVE_CMS_UNSAFE,
	MOVE_CMS_ENDLESS,
	MOVE_G1_MARKING,
	/* G1's choice of regions. `figure`: how many */
	MOVE_G1_MIXED,
	MOVE_G1_RETAINED,
	MOVE_G1_YOUNG_LEAST,
	MOVE_G1_YOUNG_MOST,
	MOVE_G1_YOUNG_GOAL,
	MOVE_G1_YOUNG_ROOM,
	MOVE_G1_YOUNG_MIXED,
	MOVE_RULES,
};

struct move {
	enum move_rule rule;
	char name[32]; /* of the objects, in the scenario */
	int64_t bytes;
	int64_t objects;
	int64_t figure;
};
