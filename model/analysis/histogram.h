/* SPDX-License-Identifier: MIT */
/* Percentiles of durations in constant memory, to within 0.4%. */
#pragma once

#include <stdint.h>

#define HISTOGRAM_STEP_BITS 7 /* 128 buckets for each doubling */
#define HISTOGRAM_DOUBLINGS 37

struct histogram {
	int64_t count;
	int64_t min;
	int64_t max;
	uint32_t buckets[HISTOGRAM_DOUBLINGS << HISTOGRAM_STEP_BITS];
};

void histogram_add(struct histogram *histogram, int64_t ns);

/* By nearest rank. UNKNOWN while empty. */
int64_t histogram_percentile(const struct histogram *histogram, int percent);
