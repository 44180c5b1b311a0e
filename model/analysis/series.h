/* SPDX-License-Identifier: MIT */
/* A time series in bounded memory. When it is full, neighbours merge and keep their extremes. */
#pragma once

#include "model/number.h"

#define SERIES_COLUMNS 16

/* Of the values that a point stands for, a column keeps the most or the least. */
enum keep {
	KEEP_MOST,
	KEEP_LEAST,
};

struct point {
	int64_t first_ns;
	int64_t last_ns;
	int64_t values[SERIES_COLUMNS];
};

struct series {
	const enum keep *keeps; /* SERIES_COLUMNS of them */
	struct point *points;
	int64_t room; /* even */
	int64_t count;
	int64_t merged; /* how many each point stands for */
	int64_t in_last;
};

void series_add(struct series *series, const struct point *point);

/* Down to at most so many points. */
void series_shrink(struct series *series, int64_t most);
