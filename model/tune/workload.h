/* SPDX-License-Identifier: MIT */
/* What a run asked of its heap, on a clock that counts allocated bytes. */
#pragma once

#include "model/analysis/analysis.h"
#include "model/forecast/survival.h"
#include "model/policy/settings.h"

/* A longer run is thinned out in whole blocks of laps, and each that stays stands for more. */
#define MOST_INTERVALS 8192

enum gc_interval_kind {
	GC_INTERVAL_EDEN_FULL,
	GC_INTERVAL_REQUESTED, /* a full collection that no size of heap would spare */
	GC_INTERVAL_GROWTH,    /* one that came because the heap had not reached its size */
	GC_INTERVAL_HUMONGOUS,
};

/* From one emptying of eden to the next. What was allocated in it is its cohort. */
struct gc_interval {
	enum gc_interval_kind kind;
	float allocated;
	float direct;	   /* straight into old */
	float from_eden;   /* its survivors, together with those of `unseen` */
	float unseen;	   /* older bytes that were due, and whose fate overflow hid */
	float rates[AGES]; /* of the bytes of each age, the share that survived it; NAN: not seen */
	float copied;
	float pause_ns;
	float survivor;
	float room; /* in it, less waste */
	float heap;
	float threshold; /* that was in force */
	float used;	 /* afterwards */
	float live;	 /* after the latest collection of old; NAN before the first */
	int32_t old_collections;
	int32_t young_cohorts; /* the cohorts that young still had a part of */
};

struct workload {
	struct jvm_identity jvm;
	struct settings flags; /* that somebody chose, where the source tells */
	struct totals totals;
	struct gc_interval *intervals;
	int64_t count;
	int64_t weight;
	int64_t seen; /* laps, kept or not */
	int64_t with_ages;
	double allocated;
	double eden_used; /* in the laps that filled it */
	double eden_capacity;
	double overflow_used; /* into survivor spaces that overflowed */
	double overflow_capacity;
	struct survival survival;
	int64_t first_old;
	int64_t young_size; /* at its largest */
	int64_t old_size;
	int64_t eden_size;
	int64_t survivor_size;

	int32_t old_collections;
	int64_t live;
	int64_t most_live;
	double kept_share; /* of what old gained between the last two of them */
	double full_ns;
	double full_bytes;
	double cycle_ns;      /* their pauses */
	double cycle_percent; /* summed, of old or of G1's heap */
	int64_t cycles;
	int64_t outside; /* the most resident memory beside the heap, or UNKNOWN */
	int64_t memory_limit;

	/* How the latest collection left things. */
	struct spaces left;
	double ages[AGES];
	int64_t threshold;
	bool is_mixing;
	struct gc_interval interval;
};

static inline bool has_regions(const struct workload *workload)
{
	return traits_of(&workload->jvm)->shares_regions;
}

/* The JVM's observation starts it afresh. Without memory, it keeps no laps. */
void workload_take(struct workload *workload, const struct observation *observation,
		   const struct analysis *analysis);
void workload_free(struct workload *workload);

/* Drops every other block of laps. */
void workload_halve(struct workload *workload);
