/* SPDX-License-Identifier: MIT */
/* Forgetting what a collection has moved or freed, and finding the references that led there. */
#pragma once

#include "user/tracer/marker.h"

struct forgotten {
	int64_t objects; /* that are still in the graph */
	int64_t old_objects_lost;
	bool has_lost_old; /* more than humongous objects */
};

/*
 * Starts the marker's next round, in the epoch and with the ranges that it has been given. -EAGAIN:
 * that epoch has ended too, and all is as it was.
 */
int moved_blocks_forget(struct marker *marker, bool has_old_moved, struct forgotten *forgotten);

/* Completes the graph with long arrays, and makes what stale references are left unresolved. */
int moved_blocks_finish(struct marker *marker);
