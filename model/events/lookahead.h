/* SPDX-License-Identifier: MIT */
/* What is live in young gen between two collections, as traced in the heap. */
#pragma once

#include "model/events/heap.h"

#define EDEN_PARTS 8

/* The holder of most of some live data. */
struct held {
	int64_t bytes;	       /* UNKNOWN if no holder was found or looked for */
	char path[PATH_BYTES]; /* as a struct holder's */
};

/* The state of the spaces, which is cheap to read. */
struct young_state {
	int64_t number;		/* the JVM's count of collections. Recordings leave it out. */
	struct spaces used;	/* `free` is what old can still take, with growth */
	int64_t eden_limit;	/* the next collection starts when eden has this much */
	int64_t pinned;		/* G1: of young, in regions that cannot be evacuated now */
	int64_t survivor_limit; /* the most that the next collection can leave in the survivors */
	int64_t threshold;	/* the tenuring threshold, as the JVM has it now */
	int64_t padded_average; /* what the promotion guarantee expects; not on G1 */
};

/* It is stamped when it is sent, which is before the collection that it is about. */
struct lookahead {
	struct young_state traced; /* when the roots were read */
	struct young_state latest; /* when the trace had ended */
	int64_t duration_ns;
	int64_t cpu_ns;
	/* Live bytes in equal parts of what eden held, from the first allocated to the last */
	int64_t live_eden[EDEN_PARTS];
	struct age_table live_survivors;
	int64_t error;	     /* the standard error of their sum, from sampling; or 0 */
	bool is_lower_bound; /* the trace did not end within its budget */
	struct held held;
};

static inline int64_t lookahead_live_eden(const struct lookahead *look)
{
	int64_t sum = 0;

	for (int part = 0; part < EDEN_PARTS; part++)
		sum = known_sum(sum, look->live_eden[part]);
	return sum;
}
