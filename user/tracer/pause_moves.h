/* SPDX-License-Identifier: MIT */
/* The epochs of the collectors that move objects only in pauses. */
#pragma once

#include "user/tracer/heap_moves.h"

#define PAUSE_COUNTERS 12

/* The first member of such a collector's state. */
struct pause_moves {
	struct heap_moves moves;
	const struct jvm *jvm;
	uint64_t addresses[PAUSE_COUNTERS]; /* 0 for one that this JVM lacks */
};

/* Sets `moves.epoch` too. */
void pause_moves_init(struct pause_moves *pauses, const struct jvm *jvm);

/* How many remark and cleanup pauses have begun; UNKNOWN where they have no counter. */
int64_t pause_moves_cycle_pauses(const struct pause_moves *pauses);
