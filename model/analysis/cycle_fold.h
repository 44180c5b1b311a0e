/* SPDX-License-Identifier: MIT */
/* Folds the short pauses of ZGC and Shenandoah into the rows of their cycles. */
#pragma once

#include "model/events/observation.h"

#define SHORT_PAUSE_NS MILLISECOND
/* A cycle has at most nine, unless its marking has to be resumed. */
#define CYCLE_FOLD_PAUSES 64

struct held_pause {
	int64_t uptime_ns;
	int64_t pause_ns;
	enum generation generation;
};

/* Short pauses that no row will include, as their cycle was not seen whole. */
struct loose_pauses {
	int64_t count;
	int64_t pause_ns;
};

/* Start it zeroed. */
struct cycle_fold {
	int count;
	struct held_pause pauses[CYCLE_FOLD_PAUSES];
	struct loose_pauses loose; /* the caller clears it when it has shown them */
};

/*
 * Takes each observation, and returns false for a pause that needs no row of its own. In a cycle,
 * it sets pause_ns to the sum of its pauses, the long ones too.
 */
bool cycle_fold_take(struct cycle_fold *fold, const struct jvm_identity *jvm,
		     struct observation *row);
