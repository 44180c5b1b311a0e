/* SPDX-License-Identifier: MIT */
/* Names the holder of most of young gen's live data, without tracing old gen. */
#pragma once

#include "model/events/lookahead.h"
#include "user/tracer/heap_view.h"

/* A reference into young from a root or an old object. */
struct young_entry {
	uint64_t object; /* that has the slot; 0 for a root */
	uint64_t slot;
	uint64_t target;
	int64_t bytes; /* that were first reached through it, scaled up for any sampling */
};

struct young_holder;

/* NULL without memory. */
struct young_holder *young_holder_open(struct workspace *workspace);
void young_holder_close(struct young_holder *finder);

/* Takes about `budget_ns` of CPU time at most. A search that it cuts short goes on next time. */
void young_holder_name(struct young_holder *finder, const struct heap_view *heap,
		       const struct young_entry *entries, size_t count, int64_t budget_ns,
		       struct held *held);
