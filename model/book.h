/* SPDX-License-Identifier: MIT */
/* What the metrics keep of an application, across the restarts of its JVM. */
#pragma once

#include "model/analysis.h"

#define PAUSE_BUCKETS 12
/* A JVM chooses its causes, so further ones are added up as "other". */
#define PAUSE_SERIES 24

extern const int64_t pause_bounds_ns[PAUSE_BUCKETS];

struct pause_series {
	enum gc_kind kind; /* a mixed pause counts as young */
	char cause[48];
	int64_t buckets[PAUSE_BUCKETS]; /* not cumulative */
	int64_t count;
	int64_t total_ns;
};

/* Totals over every run. */
struct book_totals {
	int64_t allocated;
	int64_t promoted;
	int64_t failures;
	int64_t refusals;
	int64_t stalls;
	int64_t out_of_memory;
	int64_t stopped_ns;
	int64_t lost_events;
	int64_t lost_collections;
	int64_t scored;
	int64_t in_range;
	int64_t our_error;
	int64_t jvm_error;
	int64_t warnings;
	int64_t failures_warned;
};

struct book {
	struct jvm_facts jvm;
	bool is_up;
	int64_t started_at_ns;
	struct book_totals earlier; /* of the runs before this one */
	struct book_totals totals;
	struct pause_series pauses[PAUSE_SERIES + GC_KINDS];
	int pause_count;
	int64_t endings[ENDINGS];
	int64_t deaths;
	int64_t cpu_ns[ROLES];
	int64_t live;
	struct sample sample; /* its occupancy follows collections too */
	struct forecast forecast;
};

void book_init(struct book *book);

/* After the analysis has taken the observation. */
void book_take(struct book *book, const struct observation *observation,
	       const struct analysis *analysis);
