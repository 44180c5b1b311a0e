/* SPDX-License-Identifier: MIT */
/* Turns a margin into a probability of failure, and corrects that by how collections ended. */
#pragma once

#include "model/events/collection.h"

/* Young collections at one level of safety, with exponential decay. */
struct failure_bin {
	float tried;
	float failed;
};

/* The chance that an error exceeds `margin`, on a heavy tail with 5% beyond `error_95`. */
float chance_over(float margin, float error_95);

/*
 * Histogram binning, with `prior` as a beta prior that counts for `weight` collections. Failures at
 * the next safer level count against a bin as well, and successes at the one below count for it.
 */
float calibrate(const struct failure_bin *bins, int levels, int at, float prior, float weight);

void count_outcome(struct failure_bin *bin, const struct collection *gc);
