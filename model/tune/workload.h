/* SPDX-License-Identifier: MIT */
/* A run's allocation and survival, apart from its heap's sizes. Time is in allocated bytes. */
#pragma once

#include "model/analysis/analysis.h"
#include "model/forecast/survival.h"
#include "model/policy/settings.h"
#include "model/tune/deployment.h"
#include "model/tune/g1_workload.h"
#include "model/tune/live_sizes.h"
#include "model/tune/promotions.h"

/* A longer run is downsampled in whole blocks of intervals, and `weight` grows to match. */
#define MOST_INTERVALS 8192

enum gc_interval_kind {
	GC_INTERVAL_EDEN_FULL,
	GC_INTERVAL_REQUESTED, /* a full collection that comes at any heap size */
	GC_INTERVAL_GROWTH,    /* one that came because the heap had yet to expand */
	GC_INTERVAL_HUMONGOUS,
};

/* From one emptying of eden to the next. What was allocated in it is its cohort. */
struct gc_interval {
	enum gc_interval_kind kind;
	double clock; /* at its end, counting the intervals that were not kept */
	float allocated;
	float direct;	     /* straight into old */
	float from_eden;     /* its survivors, and those of the ages whose rate overflow hid */
	float entered[AGES]; /* the survivor space before its collection */
	float rates[AGES]; /* of the bytes of each age, the share that survived it; NAN: not seen */
	float copied;
	float promoted; /* a part of `copied` */
	bool overflowed;
	bool shows_due; /* `promoted` is what survived of the ages that were due */
	bool guesses_threshold;
	bool is_in_trace; /* its collection ran beside a trace of the heap */
	float pause_ns;
	float survivor;
	float room; /* in the survivor space, less waste */
	float heap;
	float threshold;       /* that was in force */
	float used;	       /* afterwards */
	float survived;	       /* the part of `used` in the survivor space */
	float humongous;       /* and in humongous regions */
	int32_t young_cohorts; /* how many cohorts still had objects in young */
	struct g1_interval g1;
};

struct workload {
	struct jvm_identity jvm;
	struct settings flags; /* that somebody chose, where the source tells */
	struct deployment deployment;
	struct totals totals;
	struct gc_interval *intervals;
	int64_t count;
	int64_t weight;
	int64_t seen; /* intervals, kept or not */
	int64_t with_ages;
	double allocated;
	double eden_used; /* summed over the intervals that filled it */
	double eden_capacity;
	double overflow_used; /* summed over the survivor spaces that overflowed */
	double overflow_capacity;
	struct survival survival;
	int64_t first_old;
	int64_t first_humongous;
	int64_t young_size; /* at its largest */
	int64_t old_size;
	int64_t eden_size;
	int64_t survivor_size;

	struct live_sizes live_sizes;
	struct promotions *promotions;
	bool is_traced;	     /* or a trace was tried, while it collected */
	double traced_until; /* on the clock of allocation */
	double full_ns;
	double full_bytes;
	double cycle_ns;      /* their pauses */
	double cycle_percent; /* summed, of old or of G1's heap */
	int64_t cycles;
	struct g1_workload g1;

	/* How the latest collection left things. */
	int64_t uptime_ns;
	struct spaces left;
	double ages[AGES];
	float lengths[AGES];   /* of the cohort of each age */
	double overflow_share; /* of eden, in the latest collection that showed it */
	int64_t threshold;
	bool is_mixing;
	struct gc_interval interval;
};

/* The youngest age that its collection promoted. */
static inline int first_due(const struct gc_interval *interval)
{
	return (int)min64(max64((int64_t)interval->threshold, 1), MAX_AGE);
}

static inline bool has_regions(const struct workload *workload)
{
	return traits_of(&workload->jvm)->shares_regions;
}

/* The JVM's observation starts it afresh. Without memory, it keeps no intervals. */
void workload_take(struct workload *workload, const struct observation *observation,
		   const struct analysis *analysis);
void workload_free(struct workload *workload);

/* How full old, or G1's heap, usually was when a concurrent cycle began. UNKNOWN without one. */
int64_t workload_cycle_percent(const struct workload *workload);

/* The work of a full collection, as a number of live bytes. `old` is what old held before it. */
double workload_full_bytes(const struct workload *workload, double live, double old);

/* Drops every other block of intervals. */
void workload_halve(struct workload *workload);
