// SPDX-License-Identifier: MIT
#include "model/forecast/stall_score.h"

#include "model/number.h"

static struct scored_forecast *forecast_at(struct stall_scorer *scorer, int64_t number)
{
	return &scorer->forecasts[number % STALL_SCORE_FORECASTS];
}

/* A warning is counted at its first stall, or else when the next forecast replaces it. */
void stall_scorer_take_forecast(struct stall_scorer *scorer, int64_t uptime_ns, bool warned)
{
	const struct scored_forecast *replaced = forecast_at(scorer, scorer->latest);

	scorer->score.warnings += replaced->warned && !replaced->stalled;
	*forecast_at(scorer, ++scorer->latest) = (struct scored_forecast){ uptime_ns, warned };
}

void stall_scorer_take_stall(struct stall_scorer *scorer, int64_t began_ns)
{
	int64_t oldest = max64(scorer->latest - STALL_SCORE_FORECASTS + 1, 0);
	int64_t first = scorer->latest;

	while (known(began_ns) && first > oldest &&
	       forecast_at(scorer, first)->uptime_ns > began_ns)
		first--;
	if (first >= scorer->next_run) {
		scorer->score.runs++;
		scorer->score.runs_warned += forecast_at(scorer, first)->warned;
	}
	scorer->next_run = scorer->latest + STALL_RUN_GAP + 1;
	for (int64_t number = first; number <= scorer->latest; number++) {
		struct scored_forecast *forecast = forecast_at(scorer, number);

		if (forecast->warned && !forecast->stalled) {
			scorer->score.warnings += number == scorer->latest;
			scorer->score.warnings_right++;
		}
		forecast->stalled = true;
	}
}

void stall_scorer_restart(struct stall_scorer *scorer)
{
	struct scored_forecast latest = *forecast_at(scorer, scorer->latest);

	*scorer = (struct stall_scorer){ .forecasts = { { latest.uptime_ns, latest.warned } } };
}
