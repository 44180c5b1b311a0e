// SPDX-License-Identifier: MIT
#include "model/analysis/analysis.h"

#include <string.h>

static void start(struct analysis *analysis, const struct jvm_facts *jvm)
{
	memset(analysis, 0, sizeof(*analysis));
	analysis->jvm = *jvm;
	rule_defaults(&analysis->jvm);
	referee_init(&analysis->referee, &analysis->jvm);
	analysis->forecast = no_forecast;
	forecaster_init(&analysis->forecaster, &analysis->jvm);
	totals_init(&analysis->totals);
}

static void take_collection(struct analysis *analysis, const struct observation *observation)
{
	const struct collection *gc = &observation->gc;
	struct verdict *verdict = &analysis->verdict;

	*verdict = (struct verdict){
		.seq = verdict->seq + 1,
		.predicted = gc_copies_young(gc) ? analysis->forecast.promoted : UNKNOWN,
		.headroom = gc_headroom(&analysis->jvm, gc),
		.has_forecast =
			gc->kind <= GC_FULL && collector_is_modelled(analysis->jvm.collector),
	};
	referee_take(&analysis->referee, &analysis->jvm, gc, &verdict->ruling);
	if (verdict->has_forecast && !gc->follows)
		scoreboard_take(&analysis->board, &analysis->forecast, gc);
	forecaster_take(&analysis->forecaster, &analysis->jvm, observation,
			&analysis->referee.average, &analysis->forecast);
	if (verdict->has_forecast) {
		analysis->forecast.after_seq = verdict->seq;
		analysis->forecast_headroom = verdict->headroom;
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
	if (observation->type == OBSERVED_GC)
		take_collection(analysis, observation);
	if (observation->is_prelude) {
		scoreboard_restart(&analysis->board);
		referee_reset_counts(&analysis->referee);
	}
	if (observation->type == OBSERVED_LOSS) {
		analysis->forecast = no_forecast;
		referee_forget(&analysis->referee);
		forecaster_forget(&analysis->forecaster);
	}
}
