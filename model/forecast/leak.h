/* SPDX-License-Identifier: MIT */
/* When old's live size will reach its limit, from where collections of old have left it. */
#pragma once

#include "model/events/observation.h"

#define LEAK_POINTS 24

/* G1 collects old in rounds: a remark, a cleanup, then mixed pauses. */
struct g1_round {
	bool is_open;
	bool awaits_cleanup;
	bool has_mixed;
	int young_pauses; /* since the last pause of another kind */
	double least;	  /* of old's occupancy, which stands for its live size */
	double least_s;
};

/* Start it zeroed. The points cover the whole run: when they run out, neighbours merge. */
struct leak {
	double seconds[LEAK_POINTS];
	double bytes[LEAK_POINTS];
	int count;
	int64_t merged; /* how many measurements each point stands for, less one */
	int64_t pending;
	double measured_s; /* the time of the latest measurement */
	struct g1_round round;

	/* The trend, if there is one. */
	bool rising;
	double rate;  /* bytes a second */
	double start; /* at start_s */
	double start_s;
	double level; /* at level_s */
	double level_s;
};

void leak_take(struct leak *leak, const struct jvm_identity *jvm,
	       const struct observation *observation);

/* Seconds from `uptime_ns` until the trend reaches `limit`; NAN if there is no trend. */
double leak_time_left(const struct leak *leak, int64_t limit, int64_t uptime_ns);
