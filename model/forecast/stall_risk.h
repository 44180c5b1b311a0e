/* SPDX-License-Identifier: MIT */
/* The probability that ZGC or Shenandoah runs out of free memory before its next cycle ends. */
#pragma once

#include "model/events/observation.h"

struct stall_risk {
	double p_stall;	    /* NAN for the other collectors, and until a cycle has been measured */
	int64_t free;	    /* after the cycle */
	int64_t alloc_rate; /* bytes a second, expected in the next cycle */
	int64_t cycle_ns;   /* expected, until the next cycle has freed memory */
	bool warn;
	bool is_new_warning; /* the forecasts before it did not warn */
};

#define UNKNOWN_STALL_RISK NAN, UNKNOWN, UNKNOWN, UNKNOWN

struct stall_score {
	int64_t runs; /* of stalls */
	int64_t runs_warned;
	int64_t warnings;
	int64_t warnings_right;
};

/* Start it zeroed. */
struct stall_forecaster {
	struct stall_score score;
	int64_t left; /* in use after the last cycle */
	int64_t left_ns;
};

/* Takes every observation. Returns whether it was a collection after which `next` is new. */
bool stall_forecaster_take(struct stall_forecaster *forecaster, const struct jvm_identity *jvm,
			   const struct observation *observation, struct stall_risk *next);
