/* SPDX-License-Identifier: MIT */
/* What the parts of the simulated G1 share. It moves the objects, and g1_policy.h decides. */
#pragma once

#include "model/sim/g1_regions.h"

struct ranked_region {
	int32_t index;
	int64_t live;
	int64_t live_so_far; /* with the regions before it */
};

/* Old regions to evacuate, the emptiest first. */
struct ranking {
	struct ranked_region *regions;
	int64_t count;
};

struct sim_g1 {
	struct heap heap;
	struct g1_policy policy;
	struct sim_regions regions;
	struct region_cursor eden;
	struct copy_buffer to_survivor;
	struct copy_buffer to_old;
	batch_list survivors; /* the copies of this pause */
	int64_t copied_objects;
	int64_t copied_bytes;
	int64_t *eden_live; /* in the newest region, the newest two, and so on */
	struct ranking candidates;
	struct ranking retained;
	double mutator_ns; /* since the last collection */
	double marking_left_ns;
	int64_t reclaimed_drops;
};

static inline struct sim_g1 *sim_g1_of(struct heap *heap)
{
	return (struct sim_g1 *)heap;
}

static inline bool sim_g1_has(const struct sim_g1 *g1, enum trait trait)
{
	return release_has(g1->heap.sizing.jvm.jdk, trait);
}

/* Adds objects that have just been placed to a list. */
void sim_g1_record(struct sim_g1 *g1, batch_list *batches, struct batch batch,
		   struct placed placed);

/* A young or mixed pause. */
void sim_g1_evacuate(struct sim_g1 *g1, const char *cause, bool for_humongous);
int64_t sim_g1_survive(struct heap *heap, struct batch batch);
int64_t sim_g1_promote(struct heap *heap, struct batch batch);

/* For --explain. `request` is the size of a humongous object that does not yet count. */
void sim_g1_explain_marking(struct sim_g1 *g1, int64_t request);

/* Marking finds what is dead when it begins, and takes time. */
void sim_g1_begin_marking(struct sim_g1 *g1);
void sim_g1_end_marking(struct sim_g1 *g1);

/* Ranks the regions whose evacuation has failed, and which the next pauses take. */
struct g1_candidates sim_g1_rank_retained(struct sim_g1 *g1);

void sim_g1_reclaim_humongous(struct sim_g1 *g1);

/* A full collection. A maximal one is the last before an OutOfMemoryError. */
void sim_g1_compact(struct sim_g1 *g1, const char *cause, bool is_maximal);
