/* SPDX-License-Identifier: MIT */
/* Detects a leak, from the trend of old's live size after its collections. */
#pragma once

#include "model/events/observation.h"

#define LEAK_POINTS 24

struct live_size {
	double seconds; /* of uptime */
	double bytes;
};

/* G1 and generational Shenandoah mark old, and then evacuate it over several collections. */
struct old_cycle {
	bool is_open;
	bool awaits_cleanup;
	bool has_mixed;
	int young_pauses;	/* since the last pause of another kind */
	struct live_size least; /* of old's occupancy, which stands for its live size */
};

/* Start it zeroed. The points cover the whole run: when they run out, neighbours merge. */
struct leak {
	struct live_size points[LEAK_POINTS];
	int count;
	int64_t merged; /* how many measurements each point stands for, less one */
	int64_t pending;
	double measured_s; /* the time of the latest measurement */
	struct old_cycle cycle;

	/* The trend, if there is one. */
	bool rising;
	double rate; /* bytes a second */
	struct live_size start;
	struct live_size level;
};

/* Old's occupancy afterwards; the heap's, where a source has only that. */
static inline int64_t leak_occupancy(const struct collection *gc)
{
	return known_or(gc->after.old, gc->kind == GC_PAUSE ? UNKNOWN : gc->after.heap);
}

void leak_take(struct leak *leak, const struct jvm_identity *jvm,
	       const struct observation *observation);

/* The first of the points that rise without a break up to `at`. */
int leak_rise_start(const struct leak *leak, int at);

/* Seconds from `uptime_ns` until the trend reaches `limit`; NAN if there is no trend. */
double leak_time_left(const struct leak *leak, int64_t limit, int64_t uptime_ns);
