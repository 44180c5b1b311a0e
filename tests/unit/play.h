/* SPDX-License-Identifier: MIT */
/* Playing a scenario's text through the model, for tests. */
#pragma once

#include "model/analysis/analysis.h"
#include "user/util/fault.h"

#define PLAYED_MAX 256

struct played {
	struct analysis analysis;
	struct collection gcs[PLAYED_MAX]; /* the first ones */
	struct gc_result verdicts[PLAYED_MAX];
	struct forecast forecasts[PLAYED_MAX];
	int count;
	int moves[MOVE_RULES];
	struct fault fault;
};

extern struct played played;

/* Returns 0 or a negative errno value. */
int play(const char *text);
int play_example(const char *name);
