/* SPDX-License-Identifier: MIT */
/* What G1's work costs in a workload, fitted to the run or assumed where it shows nothing. */
#pragma once

#include "model/tune/lifetimes.h"

/* The measures of a run's progress. */
enum g1_axis {
	G1_EDEN_BYTES,
	G1_MUTATOR_NS,
	G1_HUMONGOUS_BYTES,
	G1_AXES,
};

/* At the end of an interval. */
struct g1_point {
	double at[G1_AXES];
	float pause_factor; /* its pause, over the fitted one */
	float live_humongous;
	float most_live; /* of the rest of the heap */
};

struct g1_pause_costs {
	double fixed_ns;
	double copied_byte_ns;
	double eden_byte_ns; /* for cards, and for survivors that lie far apart */
};

struct g1_costs {
	struct g1_pause_costs young;
	double marking_ns;
	double marked_byte_ns;	 /* in addition, where the run had no marking */
	double marking_pause_ns; /* Remark and Cleanup */
	double empty_share;	 /* of old's garbage, in regions that hold nothing else */
	double slack_regions;
	bool reclaims_early;	   /* young pauses free its dead humongous objects */
	double early_share;	   /* otherwise, of the new ones */
	double standing_humongous; /* in lasting objects, whose sizes nothing shows */
	double sizes[HUMONGOUS_STEPS];
	bool is_sized[HUMONGOUS_STEPS]; /* otherwise the object may be much larger */
	int size_count;
	int64_t count;
	struct g1_point points[];
};

/* Returns a struct g1_costs from malloc(), or NULL. */
void *g1_costs_learn(const struct lifetimes *lifetimes);

static inline double g1_young_ns(struct g1_pause_costs costs, double eden, double copied)
{
	return costs.fixed_ns + costs.eden_byte_ns * eden + costs.copied_byte_ns * copied;
}

/* Where the run was on one axis when it reached `value` on another. INFINITY if it never did. */
double g1_convert(const struct g1_costs *costs, double value, enum g1_axis from, enum g1_axis to);
