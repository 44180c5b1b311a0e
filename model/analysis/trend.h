/* SPDX-License-Identifier: MIT */
/* The lower envelope of a quantity over a run, in constant memory, and whether it keeps growing. */
#pragma once

#include "model/analysis/period.h"

#define TREND_POINTS 64

struct trend_point {
	struct instant when;
	int64_t value;
};

/* Start it zeroed. Each point is the least value of an interval; the intervals double as needed. */
struct trend {
	struct trend_point points[TREND_POINTS];
	int count;
	int64_t step_ns;
	int64_t next_ns; /* the uptime at which the last point's interval ends */
	struct trend_point last;
};

struct growth {
	struct trend_point from;
	struct trend_point to;
};

/* Ignores a value or an uptime that is unknown. */
void trend_add(struct trend *trend, struct instant when, int64_t value);

/* The index of the last point in the given part, from 0 to 1, of the time since `first`. */
int trend_index(const struct trend *trend, int first, double part);

/* Whether it has enough points and time for trend_keeps_growing() to tell. */
bool trend_is_long_enough(const struct trend *trend);

/*
 * Whether it ends at its highest, after it has grown by `least` and by a quarter, in each third of
 * some final part of the run. A step, a warm-up that levels off, and a sawtooth do not.
 */
bool trend_keeps_growing(const struct trend *trend, int64_t least, struct growth *growth);

static inline struct period growth_period(const struct growth *growth)
{
	return (struct period){ growth->from.when, growth->to.when };
}

static inline int64_t growth_amount(const struct growth *growth)
{
	return growth->to.value - growth->from.value;
}
