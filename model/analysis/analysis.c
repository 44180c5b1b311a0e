// SPDX-License-Identifier: MIT
#include "model/analysis/analysis.h"

#include <string.h>

static void start(struct analysis *analysis, const struct jvm_identity *jvm)
{
	memset(analysis, 0, sizeof(*analysis));
	analysis->jvm = *jvm;
	rule_defaults(&analysis->jvm);
	policy_check_init(&analysis->policy, &analysis->jvm);
	analysis->forecast = no_forecast;
	analysis->holder = no_last_holder;
	forecaster_init(&analysis->forecaster, &analysis->jvm);
	totals_init(&analysis->totals);
}

static void take_lookahead(struct analysis *analysis, const struct observation *observation)
{
	last_holder_take_look(&analysis->holder, &observation->lookahead,
			      analysis->forecaster.look_risk.old_regions == OLD_RETAINED);
	analysis->has_look_forecast =
		forecaster_look(&analysis->forecaster, &analysis->jvm, observation,
				&analysis->policy.average, &analysis->forecast);
}

static void take_collection(struct analysis *analysis, const struct observation *observation)
{
	const struct collection *gc = &observation->gc;
	struct gc_result *gc_result = &analysis->gc_result;

	*gc_result = (struct gc_result){
		.seq = gc_result->seq + 1,
		.predicted = gc_copies_young(gc) ? analysis->forecast.promoted : UNKNOWN,
		.headroom = gc_headroom(&analysis->jvm, gc),
		.has_forecast =
			!gc_kind_is_concurrent(gc->kind) && traits_of(&analysis->jvm)->copies_young,
	};
	policy_check_take(&analysis->policy, &analysis->jvm, gc, &gc_result->policy_result);
	if (gc_result->has_forecast && !gc->follows)
		scoreboard_take(&analysis->board, &analysis->forecast, gc);
	forecaster_take(&analysis->forecaster, &analysis->jvm, observation,
			&analysis->policy.average, &analysis->forecast);
	if (gc_result->has_forecast) {
		last_holder_take_collection(&analysis->holder, gc);
		analysis->forecast.after_seq = gc_result->seq;
		analysis->forecast_headroom = gc_result->headroom;
	}
}

void analysis_take(struct analysis *analysis, const struct observation *observation)
{
	if (observation->type == OBSERVED_JVM)
		start(analysis, &observation->jvm);
	if (observation->is_prelude)
		totals_skip(&analysis->totals, &analysis->jvm, observation);
	else
		totals_take(&analysis->totals, &analysis->jvm, observation);
	if (observation->type == OBSERVED_FLAG)
		g1_check_take_flag(&analysis->policy.g1, &observation->flag);
	if (observation->type == OBSERVED_GC)
		take_collection(analysis, observation);
	if (stall_forecaster_take(&analysis->stall_forecaster, &analysis->jvm, observation,
				  &analysis->forecast.stall_risk)) {
		analysis->gc_result.has_stall_forecast = true;
		analysis->forecast.after_seq = analysis->gc_result.seq;
	}
	if (observation->type == OBSERVED_LOOKAHEAD)
		take_lookahead(analysis, observation);
	if (observation->is_prelude) {
		scoreboard_restart(&analysis->board);
		policy_check_reset_counts(&analysis->policy);
	}
	if (observation->type == OBSERVED_LOSS) {
		analysis->forecast = no_forecast;
		analysis->holder = no_last_holder;
		policy_check_forget(&analysis->policy);
		forecaster_forget(&analysis->forecaster);
	}
}
