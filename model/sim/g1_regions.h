/* SPDX-License-Identifier: MIT */
/* The regions of a simulated G1 heap, and the buffers through which objects are copied to them. */
#pragma once

#include "model/policy/g1_policy.h"
#include "model/sim/state.h"

#define NO_REGION (-1)

enum region_kind {
	REGION_FREE,
	REGION_EDEN,
	REGION_SURVIVOR,
	REGION_OLD,
	REGION_HUMONGOUS,
	REGION_KINDS,
};

struct sim_region {
	enum region_kind kind;
	int32_t eden_index; /* how many eden regions were filled before it */
	int64_t used;
	int64_t garbage; /* known to be dead: by the last marking, or by a failed evacuation */
	int64_t left;	 /* the live bytes that this pause could not evacuate */
	bool is_chosen;	 /* for this pause */
	bool is_retained;
};

struct sim_regions {
	struct sim_region *at;
	int32_t total;
	int64_t size;
	int64_t count[REGION_KINDS];
	int64_t used[REGION_KINDS];
	/* No region outside these two is free. */
	int32_t lowest_free;
	int32_t highest_free;
};

/* Where objects of one kind go. No object spans two regions. */
struct region_cursor {
	enum region_kind kind;
	int32_t region;
	int64_t may_take; /* more regions */
};

/* Objects that lie in one region. */
struct placed {
	int64_t count;
	int32_t region;
};

/* A copy buffer (PLAB). It counts as used from the start, so what stays empty is lost. */
struct copy_buffer {
	struct region_cursor cursor;
	int64_t size;
	int32_t region;
	int64_t left;
	int64_t claimed; /* the bytes of this pause's buffers */
	int64_t filled;	 /* and those copied into them */
	int64_t refills;
	bool is_closed; /* a refill has failed in this pause */
	int64_t pauses;
	double desired_size;
};

/* False without memory. */
bool regions_init(struct sim_regions *regions, int64_t total, int64_t size);
void regions_set_kind(struct sim_regions *regions, int32_t index, enum region_kind kind);
void regions_release(struct sim_regions *regions, int32_t index);
struct g1_occupancy regions_occupancy(const struct sim_regions *regions);

/* Places as many objects as fit in the cursor's region, or else in a new one. */
struct placed regions_place(struct sim_regions *regions, struct region_cursor *cursor,
			    struct batch batch);

/* Returns the first of the lowest adjacent free regions that hold it, or NO_REGION. */
int32_t regions_place_humongous(struct sim_regions *regions, int64_t size);

struct copy_buffer buffer_start(enum region_kind kind);
void buffer_begin_pause(struct copy_buffer *buffer, const struct sim_regions *regions,
			int64_t may_take);
struct placed buffer_copy(struct copy_buffer *buffer, struct sim_regions *regions, int64_t jdk,
			  struct batch batch);
void buffer_end_pause(struct copy_buffer *buffer);
