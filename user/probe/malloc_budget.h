/* SPDX-License-Identifier: MIT */
/*
 * When probes on a frequent call may be attached, so that they cost the JVM a set share of one
 * core. They stay while that allows it, and otherwise come back for short windows. This has no
 * clock.
 */
#pragma once

#include "model/number.h"

/* Set the first two, and call malloc_budget_start(). */
struct malloc_budget {
	double share;
	int64_t least_window_ns;
	int64_t credit_ns; /* of the JVM's time */
	int64_t credited_ns;
	/* Moving sums */
	double cost_ns;
	double windows_ns;
};

void malloc_budget_start(struct malloc_budget *budget, int64_t now_ns);

/* The length of the next window. */
int64_t malloc_budget_window(const struct malloc_budget *budget);

/* Whether a window that has cost this much so far must end early. */
bool malloc_budget_is_exceeded(const struct malloc_budget *budget, int64_t cost_ns);

/* A window, or with a length of 0, more of the last one's cost. */
void malloc_budget_charge(struct malloc_budget *budget, int64_t cost_ns, int64_t window_ns,
			  int64_t now_ns);

/* How much longer to wait after a window that ended at that time, or 0. `random` is from 0 to 1. */
int64_t malloc_budget_gap(const struct malloc_budget *budget, int64_t window_ns, int64_t ended_ns,
			  double random);
