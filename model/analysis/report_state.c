// SPDX-License-Identifier: MIT
#include "model/analysis/report_state.h"

void report_state_take(struct report_state *state, const struct observation *observation)
{
	if (observation->type == OBSERVED_JVM) {
		state->first = state->trigger = *observation;
		state->first_loss.why[0] = 0;
		class_totals_free(&state->classes);
	}
	analysis_take(&state->analysis, observation);
	if (observation->is_prelude)
		return;
	evidence_take(&state->evidence, observation, &state->analysis);
	class_totals_take(&state->classes, observation);
	if (!known(state->first.time_ns) && known(observation->time_ns))
		state->first.time_ns = observation->time_ns;
	if (observation->type == OBSERVED_TRIGGER)
		state->trigger = *observation;
	if (observation->type == OBSERVED_LOSS && !state->first_loss.why[0])
		state->first_loss = observation->loss;
	if (observation->type == OBSERVED_END)
		state->end = *observation;
}
