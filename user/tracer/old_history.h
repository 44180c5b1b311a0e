/* SPDX-License-Identifier: MIT */
/* Which collection filled each range of old gen, found by polling the JVM. */
#pragma once

#include "user/tracer/old_past.h"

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
/* The same, for all but the last FOLLOWED_STEPS steps. */
void old_history_trim(struct old_history *history);
/* What was promoted since. */
int64_t old_history_promoted(struct old_history *history);
