/* SPDX-License-Identifier: MIT */
/* Scores the forecast against what happened, and against simple baselines. */
#pragma once

#include "model/forecast/forecast.h"

/* No forecaster knows a program from its first few collections, so those are not scored. */
#define SCORE_WARM_UP 10
/* The least and the greatest of 19 values hold the next one 9 times in 10, if all are alike. */
#define BASELINE_VALUES 19

/* Sums, in bytes. Coverage alone proves nothing, since a wide range always holds. */
struct range_score {
	int64_t width;
	int64_t loss; /* pinball loss of its ends, as the 5% and 95% quantiles */
};

struct scoreboard {
	int64_t seen;	/* successful young collections */
	int64_t scored; /* those of them after the warm-up */
	/* Sums of absolute errors, in bytes */
	int64_t our_error;
	int64_t jvm_error;
	int64_t last_value_error;
	int64_t in_range;
	struct range_score range;
	struct range_score baseline_range; /* from the least to the greatest of `recent` */
	int64_t warnings;
	int64_t failures;
	int64_t failures_warned;
	int64_t recent[BASELINE_VALUES];
};

/* Scores the forecast that stood when a collection came. */
void scoreboard_take(struct scoreboard *board, const struct forecast *forecast,
		     const struct collection *gc);

/* Clears the scores, and keeps what the baselines need. */
void scoreboard_restart(struct scoreboard *board);

/* The promotion average's error over ours: above 1 is better. NAN while that cannot be said. */
double scoreboard_score(const struct scoreboard *board);
