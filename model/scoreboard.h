/* SPDX-License-Identifier: MIT */
/* Predicted against observed. */
#pragma once

#include "model/forecast/forecast.h"

/* No forecaster knows a program from its first few collections, so those are not scored. */
#define SCORE_WARM_UP 10

struct scoreboard {
	int64_t seen;	/* successful young collections */
	int64_t scored; /* those of them after the warm-up */
	/* Sums of absolute errors, in bytes */
	int64_t our_error;
	int64_t jvm_error;
	int64_t last_value_error;
	int64_t in_range;
	int64_t warnings;
	int64_t failures;
	int64_t failures_warned;
	int64_t last_promoted;
};

/* Scores the forecast that stood when a collection came. */
void scoreboard_take(struct scoreboard *board, const struct forecast *forecast,
		     const struct collection *gc);

/* The JVM's error over ours: above 1, we did better. NAN while that cannot be said. */
double scoreboard_score(const struct scoreboard *board);
