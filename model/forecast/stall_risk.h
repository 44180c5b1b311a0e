/* SPDX-License-Identifier: MIT */
/* The probability that ZGC or Shenandoah runs out of free memory before its next cycle ends. */
#pragma once

#include "model/events/observation.h"
#include "model/forecast/stall_score.h"

struct stall_risk {
	double p_stall;	    /* NAN for the other collectors, and until a cycle has been measured */
	int64_t free;	    /* after the cycle */
	int64_t alloc_rate; /* bytes a second: the highest of recent cycles */
	int64_t cycle_ns;   /* expected of the next one */
	bool warn;
	bool is_new_warning; /* the STALL_RUN_GAP forecasts before it did not warn */
};

#define UNKNOWN_STALL_RISK NAN, UNKNOWN, UNKNOWN, UNKNOWN

struct stall_forecaster {
	struct stall_scorer scorer;
	int64_t left; /* in use after the last collection */
	int64_t left_ns;
	int64_t began_ns; /* of the last cycle that was measured */
	int64_t measured; /* cycles */
	int64_t quiet;	  /* forecasts since the last warning */
	bool has_young;	  /* cycles */
	/* Weighted towards the latest cycles */
	double allocated;
	double allocated_ns;
	double high_rate; /* bytes a nanosecond */
	double cycle_ns;
	double rise;  /* of the heap's use from a cycle's start to its peak */
	int64_t peak; /* of the last one */
};

/*
 * Takes every observation, the JVM's first. Returns whether it was a cycle, after which `next` is
 * new.
 */
bool stall_forecaster_take(struct stall_forecaster *forecaster, const struct jvm_identity *jvm,
			   const struct observation *observation, struct stall_risk *next);
