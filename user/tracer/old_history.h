/* SPDX-License-Identifier: MIT */
/* Which collection filled each range of old gen, found by polling the JVM. */
#pragma once

#include "model/analysis/promoted_holders.h"
#include "model/graph/graph.h"
#include "user/heap/walk.h"

/* A range that was filled at once. On G1 it lies within one region. */
struct old_span {
	struct address_range range;
	enum tenure tenure; /* TENURE_UNWATCHED, TENURE_EARLIER or TENURE_MOVED */
	int64_t filled;	    /* an epoch */
	int64_t freed;
};

/* The collections between two polls, usually one, if old gained by them. */
struct old_step {
	int64_t from; /* epochs */
	int64_t to;
	int64_t promoted;
	int64_t collections;
	bool is_moving;
	bool is_full;
	int64_t from_ns; /* times in those epochs, on the monotonic clock */
	int64_t to_ns;
};

/* Start it zeroed, and free both lists. */
struct old_past {
	ARRAY(struct old_span) spans; /* by address, with those that were freed */
	ARRAY(struct old_step) steps; /* the earliest first */
};

struct old_history;

/* The JVM is the history's own to read from now on. Any thread may call the rest. */
int old_history_open(struct old_history **opened, const struct jvm *jvm, struct fault *fault);
void old_history_close(struct old_history *history);

/* Cheap unless a collection has run. Returns whether it found that old has gained by one. */
bool old_history_poll(struct old_history *history);

/*
 * Sets an enum tenure for each node. `previous` is the epoch of the previous snapshot, or 0.
 * -EAGAIN: collections came so fast that the ranges in the graph's epoch are not known.
 */
int old_history_mark(struct old_history *history, const struct graph *graph, int64_t previous,
		     uint8_t *tenures, struct promotion_window *window);

/* All that is known up to that epoch. -EAGAIN as above. */
int old_history_copy(struct old_history *history, int64_t epoch, struct old_past *past);

/* Drops what only snapshots up to that epoch need. */
void old_history_forget(struct old_history *history, int64_t epoch);
/* What was promoted after that. */
int64_t old_history_promoted(struct old_history *history);
