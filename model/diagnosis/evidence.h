/* SPDX-License-Identifier: MIT */
/* What a run says for and against each finding, in constant memory. */
#pragma once

#include "model/analysis.h"

#define MEMORY_POINTS 32

/* Some collections or stops. */
struct occasions {
	int64_t count;
	int64_t total_ns;
	int64_t worst_ns;
};

/* A stretch of a few seconds. */
struct stretch {
	int64_t begin_ns; /* uptime */
	int64_t length_ns;
	int64_t pause_ns;
	int64_t fulls;
};

/* Resident memory that is neither heap nor metaspace, evenly over the run. */
struct outside {
	int64_t bytes[MEMORY_POINTS];
	int count;
	int64_t step_ns;
	int64_t next_ns;
	int64_t last;
};

struct evidence {
	struct ending ending;
	char out_of_memory[48]; /* the first message */
	bool has_flags;
	bool collector_was_chosen;

	/* Young collections whose promotion is known, and those of them that overflowed */
	int64_t measured;
	int64_t overflowed;
	int64_t survivor_capacity;
	int64_t young_capacity;

	/* Collections of old that the JVM needed */
	struct occasions of_old;
	int64_t freed_from_old;
	int64_t left_old_full;
	int64_t live; /* in old, after the latest of them */
	int64_t old_limit;
	struct forecast leak; /* the latest that saw one */
	int64_t leak_seen_ns;

	struct stretch stretch;
	struct stretch worst_stretch;
	struct occasions requested;
	struct occasions for_metaspace;
	bool metaspace_ran_out;
	int64_t most_metaspace;
	struct occasions for_humongous;
	int64_t most_humongous;
	int64_t fragmented;
	int64_t free_when_fragmented;
	struct occasions slow_stops; /* by what they took beyond collecting */
	struct safepoint slowest_stop;

	/* From samples */
	int64_t samples;
	struct sample last;
	int64_t most_resident;
	struct outside outside;
	int64_t longest_since_ns; /* the longest pause since the last sample */
	struct occasions throttled;
	struct occasions swapping;
	int64_t throttled_ns;
	int64_t major_faults;
};

/* After the analysis has taken the observation. The JVM's starts it afresh. */
void evidence_take(struct evidence *evidence, const struct observation *observation,
		   const struct analysis *analysis);
