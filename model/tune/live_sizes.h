/* SPDX-License-Identifier: MIT */
/* How much of the heap was live, each time that a trace or a collection of old showed it. */
#pragma once

#include "model/number.h"

/* Beyond this many, each two neighbours become one. */
#define MOST_LIVE_SIZES 256

struct live_point {
	double clock; /* bytes allocated in eden */
	int64_t uptime_ns;
	int64_t bytes;
	int64_t humongous; /* a part of `bytes` that comes and goes between collections */
	bool is_bound;	   /* an upper one: a concurrent cycle leaves some of the garbage */
};

/* Start it zeroed. */
struct live_sizes {
	struct live_point sizes[MOST_LIVE_SIZES]; /* by clock. Bounds only while none is measured */
	int count;
	int64_t measured; /* how many, by a trace or a full collection */
	int64_t most_measured;
	int doublings;	/* of the number of observations that one size stands for */
	int64_t merged; /* into the last */
};

static inline int64_t live_point_ordinary(const struct live_point *size)
{
	return max64(size->bytes - size->humongous, 0);
}

void live_sizes_take(struct live_sizes *live, struct live_point size);

/* Ordinary live bytes gained for each byte allocated, in the run's second half. NAN if unknown. */
double live_sizes_growth(const struct live_sizes *live);
