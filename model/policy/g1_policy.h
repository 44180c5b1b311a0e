/* SPDX-License-Identifier: MIT */
/*
 * G1's decisions, from the sizes and times that it is told. The simulator and tune's replay both
 * follow it, and each moves its own bytes:
 *
 *   fill g1_eden_length() regions, asking g1_humongous_needs_pause() before a humongous object;
 *   g1_plan_pause(), evacuate, g1_take_pause();
 *   if that leaves G1_MARKING, call g1_take_marking() once the marking's time has passed;
 *   if no region is then free for the allocation, compact and g1_take_full().
 *
 * Evacuation fails when a copy needs a region and g1_available() is 0. The regions that it could
 * not empty become old as they are. The state holds no memory, and may be copied.
 */
#pragma once

#include "model/policy/g1_predictor.h"
#include "model/policy/sizing.h"

#define G1_RECENT_PAUSES 10

/* Regions in use. */
struct g1_occupancy {
	int64_t eden;
	int64_t survivor;
	int64_t old;
	int64_t humongous;
};

enum g1_phase {
	G1_YOUNG_ONLY,
	G1_MARKING,
	G1_BEFORE_MIXED, /* one more young pause */
	G1_MIXING,
};

/* What set young's target. */
enum g1_young_bound {
	G1_BY_LEAST, /* G1NewSizePercent, or a fixed size */
	G1_BY_MOST,  /* G1MaxNewSizePercent */
	G1_BY_GOAL,
	G1_BY_ROOM,
	G1_BY_MIXING,
};

/* Old regions that are worth evacuating. */
struct g1_candidates {
	int64_t count;
	struct g1_curve live; /* of the emptiest regions; its context must outlast their use */
};

/* Nanoseconds, in the parts that G1 measures and predicts apart. */
struct g1_times {
	double fixed;	      /* roots, cards and all else that G1 takes to be constant */
	double copy;	      /* of all the bytes copied */
	double young_regions; /* for each young region, summed */
	double old_regions;   /* the same, with their remembered sets */
};

struct g1_plan {
	bool starts_marking;
	bool is_mixed;
	int64_t survivor_regions; /* the most that survivors may take; it also sets the threshold */
	int64_t first_candidate;
	int64_t candidates; /* to evacuate, from that one on */
	double spare_ns;    /* what the goal is expected to leave */
};

/* A young or mixed pause that has run. */
struct g1_pause {
	struct g1_plan plan;
	bool for_humongous;
	bool failed;
	double mutator_ns; /* since the last young, mixed or full pause, without other pauses */
	struct g1_times ns;
	struct g1_occupancy before;
	struct g1_occupancy after;
	int64_t peak;		       /* the regions in use before, and those that copies took */
	struct g1_curve eden_survived; /* the bytes copied from the newest regions of eden */
	double survivor_survived;      /* the bytes copied from survivor regions */
	double survivor_bytes;	       /* afterwards */
	double copied;		       /* from all regions */
	double promoted;	       /* into old, with the regions that failed */
};

/* The share of time in pauses, by which the heap grows. */
struct g1_growth {
	double pause_ns[G1_RECENT_PAUSES];
	double period_ns[G1_RECENT_PAUSES];
	int64_t pauses;
	int64_t over; /* pauses over the goal since counting began */
	double over_sum;
	int64_t counted;
};

struct g1_policy {
	const struct sizing *sizing;
	int64_t region;
	/* These are in regions. */
	int64_t max_heap;
	int64_t min_heap; /* -Xms; a JVM that has none shrinks to 8M */
	int64_t committed;
	int64_t young_target;  /* survivors included */
	int64_t young_desired; /* the same, before the reserve is held back */
	enum g1_young_bound young_bound;
	enum g1_phase phase;
	bool wants_marking;

	struct g1_predictor fixed_ns;
	struct g1_predictor byte_ns;
	struct g1_predictor young_region_ns;
	struct g1_predictor old_region_ns;
	struct g1_predictor survivor_survival;
	struct g1_eden_survival eden_survival;
	double survivor_bytes;
	int64_t sampled_survivors; /* the most survivor regions that a pause has collected */

	struct g1_predictor old_bytes_per_ns;
	struct g1_predictor marking_ns; /* from the start of marking to the first mixed pause */
	double marked_for_ns;		/* NAN unless that time is being measured */
	int64_t humongous;		/* regions, after the last pause */
	int64_t marking_headroom;	/* bytes that young is expected to take meanwhile */

	struct g1_candidates candidates;
	int64_t next_candidate;
	struct g1_growth growth;
};

static inline int64_t g1_used(struct g1_occupancy now)
{
	return now.eden + now.survivor + now.old + now.humongous;
}

/* Free regions, committed or not. Copies and humongous objects may take them all; eden may not. */
static inline int64_t g1_available(const struct g1_policy *policy, struct g1_occupancy now)
{
	return policy->max_heap - g1_used(now);
}

static inline double g1_times_sum(struct g1_times ns)
{
	return ns.fixed + ns.copy + ns.young_regions + ns.old_regions;
}

/* As a JVM starts, with -Xms committed. `sizing` must outlive it. */
void g1_policy_start(struct g1_policy *policy, const struct sizing *sizing);

/* Commits at least this many regions, as for a humongous object or an eden without room. */
void g1_commit(struct g1_policy *policy, int64_t regions);

/* Sets young's target. The g1_take functions do; call it after a change to the state by hand. */
void g1_size_young(struct g1_policy *policy, struct g1_occupancy now);

/* The regions that eden has at the next pause, unless a humongous object comes first. */
int64_t g1_eden_length(const struct g1_policy *policy, struct g1_occupancy now);

/* Whether G1 collects rather than give out `regions` more, lest the copies should not fit. */
bool g1_needs_preventive(const struct g1_policy *policy, struct g1_occupancy now, int64_t regions);

/* Marking starts when old and humongous regions hold more bytes than this. */
int64_t g1_marking_threshold(const struct g1_policy *policy);

/* Whether an object of this size first sets off a pause that starts marking. */
bool g1_humongous_needs_pause(struct g1_policy *policy, struct g1_occupancy now, int64_t bytes);

struct g1_plan g1_plan_pause(const struct g1_policy *policy, struct g1_occupancy now);

/* How many of the regions whose evacuation had failed this pause takes as well. */
int64_t g1_plan_retained(const struct g1_policy *policy, const struct g1_plan *plan,
			 struct g1_candidates retained);

void g1_take_pause(struct g1_policy *policy, const struct g1_pause *pause);

/* Whether an old region with this many live bytes, and more than none, becomes a candidate. */
bool g1_is_candidate(const struct g1_policy *policy, int64_t live);

/* Remark and Cleanup, after the regions without live data have been freed. */
void g1_take_marking(struct g1_policy *policy, struct g1_occupancy now,
		     struct g1_candidates candidates);

void g1_take_full(struct g1_policy *policy, struct g1_occupancy after, double mutator_ns,
		  double pause_ns);

/* The rules that need no state. */

struct g1_young_range {
	int64_t least; /* regions */
	int64_t most;
	bool adapts;
};

struct g1_young_range g1_young_range(const struct sizing *sizing, int64_t committed);

/* Young's target after a collection that left `now`, over all that G1 might predict. */
struct g1_young_range g1_young_limits(const struct sizing *sizing, int64_t committed,
				      struct g1_occupancy now, bool is_mixing);

/* The marking threshold after so many cycles, which may be UNKNOWN; or UNKNOWN once it adapts. */
int64_t g1_fixed_threshold(const struct sizing *sizing, int64_t committed, int64_t cycles);

/* Whether InitiatingHeapOccupancyPercent is only the first value of the marking threshold. */
bool g1_adapts_marking(const struct sizing *sizing);
