/* SPDX-License-Identifier: MIT */
/* The heap of a replay of G1: old regions by their garbage, and humongous objects. */
#pragma once

#include "model/policy/g1_policy.h"
#include "model/tune/collector_replay.h"
#include "model/tune/g1_costs.h"

/* Old regions whose live bytes rise evenly from the emptiest to the fullest. */
struct region_spread {
	int64_t count;
	double first;
	double step;
};

/* `run->old` leaves out humongous objects. */
struct g1_heap {
	struct g1_policy policy;
	const struct g1_costs *costs;
	double region;
	int64_t most_survivors; /* regions, in the last pause */

	double marked;	/* old's bytes when marking began */
	double garbage; /* of those */
	double marking_left_ns;
	struct region_spread candidates;
	struct region_spread retained; /* whose evacuation failed */

	double humongous;	/* in whole regions */
	double new_humongous;	/* since the last pause */
	double humongous_ratio; /* its bytes in these regions, over those in the run's */
	double ordinary_share;	/* of the run's humongous bytes, in objects that now fit in eden */
	double former_in_eden;	/* such bytes */
	int64_t objects;	/* so far */
	double object_bytes;	/* the same, in the run's regions */
};

/* The run's next humongous object. Several alike stand as one where a pause saw very many. */
struct humongous_object {
	double clock; /* when it is allocated; INFINITY if there is none */
	double bytes;
	double count;
	int64_t regions; /* of each; 0: it is not humongous in this heap */
};

static inline int64_t g1_heap_regions(const struct g1_heap *heap, double bytes)
{
	return (int64_t)ceil(fmin(bytes, PLAUSIBLE_MAX) / heap->region);
}

/* The one that goes with `run->interval`. */
static inline const struct g1_point *g1_heap_point(const struct g1_heap *heap,
						   const struct replay *run)
{
	return &heap->costs->points[run->interval - run->workload->intervals];
}

/* Sets old and humongous objects as they were when the run began. */
void g1_heap_rewind(struct g1_heap *heap, struct replay *run);

struct g1_occupancy g1_heap_occupancy(const struct g1_heap *heap, const struct replay *run,
				      double eden);

/* Without humongous objects and survivors. */
double g1_heap_live_old(const struct g1_heap *heap, const struct replay *run);

struct g1_candidates g1_heap_candidates(const struct region_spread *spread);

void g1_heap_begin_marking(struct g1_heap *heap, struct replay *run);

/* Remark and Cleanup, with `eden` bytes allocated. */
void g1_heap_end_marking(struct g1_heap *heap, struct replay *run, double eden);

struct humongous_object g1_heap_next_object(const struct g1_heap *heap, const struct replay *run);

/* Whether it finds consecutive free regions. */
bool g1_heap_fits(const struct g1_heap *heap, const struct replay *run,
		  const struct humongous_object *object, struct g1_occupancy now);

void g1_heap_allocate(struct g1_heap *heap, const struct replay *run,
		      const struct humongous_object *object);

/* Frees dead humongous objects. */
void g1_heap_reclaim(struct g1_heap *heap, const struct replay *run);

/* Frees those that a young pause finds dead. */
void g1_heap_reclaim_early(struct g1_heap *heap, const struct replay *run);

/* What is alive of `former_in_eden`. */
double g1_heap_former_alive(const struct g1_heap *heap, const struct replay *run);
