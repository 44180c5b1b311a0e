/* SPDX-License-Identifier: MIT */
/* A 90% prediction interval around a forecast, from that forecast's past errors. */
#pragma once

#include "model/number.h"

struct interval {
	float expected;
	float low;
	float high;
	float mean_error;
	float quantiles[2]; /* of the error below and above, in units of its scale */
};

extern const struct interval interval_start;

/* `spread` is what is in doubt in this forecast alone. No outcome can exceed `most`. */
void interval_set(struct interval *interval, float expected, float spread, float most);

/* `count` is how many outcomes there have been. */
void interval_learn(struct interval *interval, float observed, int64_t count);
