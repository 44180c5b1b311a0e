/* SPDX-License-Identifier: MIT */
/* What the metrics keep of an application, across the restarts of its JVM. */
#pragma once

#include "model/analysis/analysis.h"

#define PAUSE_BUCKETS 12
/* GC causes come from the JVM, so their number is bounded: further ones count as "other". */
#define PAUSE_SERIES 24
/* Those, and two series of "other" for each kind: one for minor and one for major cycles. */
#define MOST_PAUSE_SERIES (PAUSE_SERIES + 2 * GC_KINDS)
/* Micrometer's maximum is that of this minute and the two before. */
#define MAX_MINUTES 3

extern const int64_t pause_bounds_ns[PAUSE_BUCKETS];

/* The fields of a GarbageCollectionNotificationInfo. No two series have the same. */
struct pause_labels {
	bool is_cycle;
	char manager[24];
	char action[32];
	char cause[48];
};

struct pause_series {
	struct pause_labels labels;
	int64_t buckets[PAUSE_BUCKETS]; /* not cumulative */
	int64_t count;
	int64_t total_ns;
	int64_t last_minute;	     /* since 1970 */
	int64_t max_ns[MAX_MINUTES]; /* in that minute, and in those before */
};

enum metrics_state_counter {
	METRICS_STATE_ALLOCATED,
	METRICS_STATE_PROMOTED,
	METRICS_STATE_FAILURES,
	METRICS_STATE_PINNED,
	METRICS_STATE_SKIPPED_YOUNG,
	METRICS_STATE_STALLS,
	METRICS_STATE_STALLED_NS,
	METRICS_STATE_OUT_OF_MEMORY,
	METRICS_STATE_STOPPED_NS,
	METRICS_STATE_LOST_EVENTS,
	METRICS_STATE_LOST_COLLECTIONS,
	METRICS_STATE_SCORED,
	METRICS_STATE_IN_RANGE,
	METRICS_STATE_OUR_ERROR,
	METRICS_STATE_JVM_ERROR,
	METRICS_STATE_WARNINGS,
	METRICS_STATE_FAILURES_WARNED,
	METRICS_STATE_LOOKS,
	METRICS_STATE_LOOKS_SKIPPED,
	METRICS_STATE_CRASHES,
	METRICS_STATE_OUT_OF_MEMORY_EXITS,
	METRICS_STATE_COUNTERS,
};

struct metrics_state {
	struct jvm_identity jvm;
	bool is_up;
	int64_t started_at_ns;
	int64_t earlier[METRICS_STATE_COUNTERS]; /* of the runs before this one */
	int64_t totals[METRICS_STATE_COUNTERS];	 /* with this run; UNKNOWN if it cannot be seen */
	int64_t pinned;				 /* in this run */
	struct pause_series pauses[MOST_PAUSE_SERIES];
	int pause_count;
	int64_t endings[ENDINGS];
	int64_t deaths;
	int64_t cpu_ns[ROLES];
	bool sees_cpu;
	int64_t live;	      /* old in use after it was last collected */
	struct sample sample; /* collections update its occupancy too */
	int64_t memory_parts[MEMORY_PARTS];
	struct direct_memory direct;
	struct netty_memory netty;
	struct container_memory container;
	struct forecast forecast;
};

/* Start it zeroed. Call this after the analysis has taken the observation. */
void metrics_state_take(struct metrics_state *metrics, const struct observation *observation,
			const struct analysis *analysis);

/* The longest in the last MAX_MINUTES at that time since 1970, or 0 if there was none. */
int64_t metrics_state_recent_max_ns(const struct pause_series *series, int64_t now_ns);
