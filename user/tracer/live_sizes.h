/* SPDX-License-Identifier: MIT */
/* Sums what is reachable in a traced heap: by space, by promotion, and by region. */
#pragma once

#include "model/events/live_set.h"
#include "user/tracer/old_history.h"

/*
 * Fills in the sizes and lists of a zeroed set, with times on the monotonic clock. `history` is
 * NULL for an old gen with free lists; otherwise it forgets what no later trace needs.
 * -EAGAIN: it has not seen old as it was in the graph's epoch.
 */
int live_sizes_sum(struct live_set *set, const struct graph *graph, const struct jvm *jvm,
		   struct old_history *history);
