/* SPDX-License-Identifier: MIT */
/* Everything that the model concludes about one JVM, from its observations in order. */
#pragma once

#include "model/analysis/last_holder.h"
#include "model/analysis/totals.h"
#include "model/forecast/scoreboard.h"
#include "model/policy/policy_check.h"

/* The conclusions about one collection. */
struct gc_result {
	int64_t seq;
	int64_t predicted; /* beforehand */
	int64_t headroom;
	struct policy_result policy_result;
	bool has_forecast;	 /* analysis.forecast is new */
	bool has_stall_forecast; /* analysis.forecast.stall_risk is new */
};

struct analysis {
	struct gc_result gc_result; /* about the latest collection */
	struct jvm_identity jvm;
	struct policy_check policy;
	struct forecaster forecaster;
	struct stall_forecaster stall_forecaster;
	struct forecast forecast;
	int64_t forecast_headroom; /* after the collection that the forecast follows */
	bool has_look_forecast;	   /* the latest look replaced the forecast */
	struct last_holder holder;
	struct scoreboard board;

	struct totals totals;
};

/* The first observation is the JVM's, which sets everything up. */
void analysis_take(struct analysis *analysis, const struct observation *observation);

/* A forecast needs the heap's limit. Shenandoah's log shows only some of the stalls, but every run
 * of them. */
static inline bool analysis_scores_stalls(const struct analysis *analysis)
{
	return traits_of(&analysis->jvm)->compacts_concurrently && known(analysis->jvm.max_heap) &&
	       known(totals_if_seen(analysis->totals.stalled.count, &analysis->jvm, EVENT_STALL));
}
