/* SPDX-License-Identifier: MIT */
/* What a young pause of Serial, CMS or Parallel costs, in each way that fits the run's pauses. */
#pragma once

#include "model/tune/workload.h"

#define YOUNG_COST_MODELS 7

struct young_work {
	double eden;
	double from_eden; /* its survivors */
	double copied;	  /* those, and the survivors of earlier collections */
};

/* The first is the likeliest. Each gives the run's total, and they differ at other sizes. */
struct young_costs {
	struct young_cost {
		double fixed_ns;
		double copy_ns; /* a byte out of an eden that fits the CPU's cache */
	} models[YOUNG_COST_MODELS];
};

struct young_pause {
	double likely_ns;
	double least_ns;
	double most_ns;
};

/* `work_of` is asked about each of the workload's intervals. */
void young_costs_fit(struct young_costs *costs, const struct workload *workload,
		     struct young_work (*work_of)(const void *context, int64_t at),
		     const void *context);

struct young_pause young_costs_pause(const struct young_costs *costs, struct young_work work);
