/* SPDX-License-Identifier: MIT */
/* What a run says for and against each finding, in constant memory. */
#pragma once

#include "model/analysis/memory_trends.h"
#include "model/analysis/pauses.h"

/* Flags that advice must agree with: whether a person set each, rather than the JVM. */
enum given_flag {
	GIVEN_SERIAL,
	GIVEN_YOUNG_SIZE,
	GIVEN_METASPACE_LIMIT,
	GIVEN_CONCURRENT_SYSTEM_GC,
	GIVEN_FLAGS,
};

/* Pauses in the intervals between samples that showed one condition of the host. */
struct slowed_pauses {
	struct occurrences intervals; /* each with the sum of its pauses */
	int64_t longest_ns;
};

/* A time at which old's live size was seen to keep rising. */
struct leak_sighting {
	struct growth growth; /* it ends at that time */
	int64_t rate;	      /* bytes a second; 0: there was no such time */
	double left_s;	      /* until old is full; NAN if its limit is not known */
};

struct evidence {
	struct period run;
	struct ending ending;
	struct occurrences out_of_memory;
	struct out_of_memory first_out_of_memory;
	bool has_flags;
	bool given[GIVEN_FLAGS];

	struct pauses pauses;
	struct occurrences failures; /* with the full collections that follow them */
	struct held failure_held;    /* the most that was seen before one of them */
	struct occurrences needed_fulls;
	struct occurrences degenerated;
	struct occurrences stalls;
	struct occurrences slow_safepoints; /* by what they took beyond collecting */
	struct safepoint slowest_safepoint;

	/* Young collections whose promotion is known, and those of them that overflowed */
	int64_t measured;
	struct occurrences overflowed;
	int64_t survivor_capacity;

	/* Collections of old that the JVM needed */
	struct occurrences of_old;
	int64_t freed_from_old;
	struct occurrences left_old_full;
	int64_t live; /* in old, after the latest of them */
	int64_t old_limit;
	struct trend old;	   /* its occupancy after each collection */
	struct leak_sighting leak; /* the latest */

	/* Stretches of a few seconds: the current one, and the worst with three full collections */
	struct stretch stretch;
	struct stretch worst_stretch;

	int64_t with_cause; /* collections whose cause is known */
	struct occurrences requested;
	struct occurrences for_metaspace;
	const struct occurrences *counted_in; /* which of those two has the current safepoint */
	bool metaspace_ran_out;
	int64_t most_metaspace;
	struct trend metaspace;
	struct occurrences for_humongous;
	int64_t most_humongous;
	struct occurrences fragmented;
	int64_t free_when_fragmented;

	/* From samples */
	int64_t samples;
	struct sample last;
	struct instant last_sampled;
	int64_t most_resident;
	struct trend outside; /* resident memory that is neither heap nor metaspace */
	struct memory_trends parts;
	struct trend threads;
	struct trend classes;
	struct occurrences since_sample; /* pauses */
	int64_t paused_in_interval_ns;	 /* the part of them that lies after the last sample */
	struct slowed_pauses throttled;
	int64_t throttled_ns;
	struct slowed_pauses swapping;
	int64_t major_faults;
	struct slowed_pauses starved;
	int64_t starved_cpu_ns;
	bool has_gc_cpu;
};

/* What an OutOfMemoryError can be about. */
enum exhausted {
	EXHAUSTED_HEAP,
	EXHAUSTED_METASPACE,
	EXHAUSTED_DIRECT_BUFFERS,
	EXHAUSTED_THREADS,
	EXHAUSTED_ARRAY_SIZE,
};

/* Of the first one. */
enum exhausted evidence_exhausted(const struct evidence *evidence);

/* After the analysis has taken the observation. The JVM's starts it afresh. */
void evidence_take(struct evidence *evidence, const struct observation *observation,
		   const struct analysis *analysis);
