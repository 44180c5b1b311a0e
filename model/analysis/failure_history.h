/* SPDX-License-Identifier: MIT */
/* The collections that led to each failure. */
#pragma once

#include "model/analysis/analysis.h"

#define FAILURE_STEPS 8
/* Half of them are the first failures, and half the latest. */
#define KEPT_FAILURES 10

struct failure_step {
	struct observation observation;
	struct gc_result gc_result;
	struct forecast expected; /* beforehand */
};

struct failure_record {
	struct failure_step steps[FAILURE_STEPS]; /* the last is the failure */
	int count;
	struct held held;
};

/* Start it zeroed. */
struct failure_history {
	struct failure_step recent[FAILURE_STEPS];
	int64_t collections;
	int64_t last_failure; /* counted as `collections` is */
	struct forecast standing;
	struct failure_record list[KEPT_FAILURES];
	int count;
	int64_t failures;
};

/* After the analysis has taken the observation. */
void failure_history_take(struct failure_history *failures, const struct observation *observation,
			  const struct analysis *analysis);
