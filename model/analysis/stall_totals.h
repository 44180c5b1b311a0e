/* SPDX-License-Identifier: MIT */
/* The count and the time of allocation stalls, and the threads that stalled most. */
#pragma once

#include "model/events/collection.h"

#define STALL_TOTALS_THREADS 512
#define STALL_TOTALS_NAMED 5

struct stalled_thread {
	uint64_t key;
	int64_t tid;
	int64_t count;
	int64_t stalled_ns; /* UNKNOWN if none of its stalls has a length */
	char name[STALL_NAME_BYTES];
};

struct stall_tally {
	uint64_t key;
	int64_t count;
	int64_t stalled_ns;
	int64_t inherited_ns; /* from the threads that had this place before */
};

struct stall_totals {
	int64_t count;
	int64_t untimed;    /* of those, how many have no length */
	int64_t stalled_ns; /* summed over threads; UNKNOWN if all are untimed */
	int64_t longest_ns;
	int64_t threads;  /* how many tallies are in use */
	bool has_evicted; /* more threads stalled than that: each one's figures are lower bounds */
	int64_t named;
	struct stalled_thread most[STALL_TOTALS_NAMED]; /* by time, the longest first */
	struct stall_tally tallies[STALL_TOTALS_THREADS];
};

void stall_totals_init(struct stall_totals *totals);
void stall_totals_take(struct stall_totals *totals, const struct stall *stall);
