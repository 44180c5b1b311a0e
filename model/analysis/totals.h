/* SPDX-License-Identifier: MIT */
/* Counts, sums and rates over one JVM's observations. */
#pragma once

#include "model/analysis/histogram.h"
#include "model/analysis/stall_totals.h"
#include "model/events/observation.h"

struct totals {
	int64_t collections[GC_KINDS];
	int64_t cycles[GENERATIONS];  /* by gc_generation() */
	int64_t looks[LOOK_OUTCOMES]; /* collections, by their `look` */
	int64_t failures;
	int64_t refusals;
	int64_t degenerated; /* Shenandoah's pauses that finish a cycle */
	int64_t out_of_memory;
	int64_t long_safepoints;
	int64_t lost_events;
	int64_t lost_collections;
	int64_t pause_ns;
	int64_t other_safepoint_ns; /* what long safepoints took beyond their collections */
	int64_t paced_ns;
	int64_t promoted;
	int64_t promoted_unknown; /* young and mixed collections that `promoted` leaves out */
	int64_t allocated;
	int64_t allocated_ns; /* the time that `allocated` covers */
	/* Parts of that time in concurrent cycles, whose allocation the heap's sizes do not show */
	int64_t estimated_ns;
	int64_t unseen_ns;
	bool has_untimed_cycle; /* whose length is unknown, and so in neither */
	int64_t first_ns;	/* uptime */
	int64_t last_ns;
	struct histogram pauses;
	struct stall_totals stalled;

	/* Where the last collection left the heap, to tell what was allocated since. */
	struct spaces left;
	int64_t left_ns;
	int64_t left_began_ns;
	int64_t freed_since; /* by G1's remark and cleanup pauses */
	int64_t longest_stall_ns;
};

void totals_init(struct totals *totals);
void totals_take(struct totals *totals, const struct jvm_identity *jvm,
		 const struct observation *observation);

/* A collection or a loss before the first that is counted. */
void totals_skip(struct totals *totals, const struct jvm_identity *jvm,
		 const struct observation *observation);

int64_t totals_elapsed_ns(const struct totals *totals);

/* The collections that called for a look at young gen, and had none. */
static inline int64_t totals_looks_skipped(const struct totals *totals)
{
	return totals->looks[LOOK_SKIPPED_FOR_BUDGET] + totals->looks[LOOK_SKIPPED_FOR_TIME] +
	       totals->looks[LOOK_SKIPPED_FOR_PROCESS];
}

/* One of the counts or sums above; UNKNOWN if it is zero and the source cannot see such events. */
static inline int64_t totals_if_seen(int64_t total, const struct jvm_identity *jvm,
				     enum event_kind kind)
{
	return total || source_sees(jvm, kind) ? total : UNKNOWN;
}

/* The part of a safepoint that is neither the time to reach it nor its collections. */
static inline int64_t totals_safepoint_rest_ns(const struct safepoint *safepoint)
{
	return known_excess(safepoint->stopped_ns,
			    known_or(safepoint->reach_ns, 0) + max64(safepoint->gc_ns, 0));
}

/* Bytes a second, or UNKNOWN. */
int64_t totals_allocation_rate(const struct totals *totals);
int64_t totals_promotion_rate(const struct totals *totals);

enum accuracy {
	ACCURACY_MEASURED,
	ACCURACY_ESTIMATE,
	ACCURACY_LOWER_BOUND,
};

enum accuracy totals_allocation_accuracy(const struct totals *totals);

/* The share of what was allocated that was promoted, at most 100; or NAN. */
double totals_promoted_percent(const struct totals *totals);

/* The share of the time that collections stopped the JVM, or NAN. */
double totals_gc_percent(const struct totals *totals);
