/* SPDX-License-Identifier: MIT */
/* The collections that led to each failure. */
#pragma once

#include "model/analysis/analysis.h"

#define EPISODE_STEPS 8
/* Half of them are the first failures, and half the latest. */
#define EPISODES 10

struct step {
	struct observation observation;
	struct verdict verdict;
	struct forecast expected; /* beforehand */
};

struct episode {
	struct step steps[EPISODE_STEPS]; /* the last is the failure */
	int count;
};

/* Start it zeroed. */
struct episodes {
	struct step recent[EPISODE_STEPS];
	int64_t collections;
	int64_t last_failure; /* counted as `collections` is */
	struct forecast standing;
	struct episode list[EPISODES];
	int count;
	int64_t failures;
};

/* After the analysis has taken the observation. */
void episodes_take(struct episodes *episodes, const struct observation *observation,
		   const struct analysis *analysis);
