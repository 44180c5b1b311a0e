// SPDX-License-Identifier: MIT
#include "model/analysis/failure_history.h"

#include <string.h>

static void add_failure_record(struct failure_history *failures, const struct held *held)
{
	struct failure_record *latest = &failures->list[KEPT_FAILURES / 2];

	if (failures->count == KEPT_FAILURES) {
		memmove(latest, latest + 1, (KEPT_FAILURES / 2 - 1) * sizeof(*latest));
		failures->count--;
	}

	struct failure_record *record = &failures->list[failures->count++];

	record->count = (int)min64(failures->collections - failures->last_failure, FAILURE_STEPS);
	for (int i = 0; i < record->count; i++)
		record->steps[i] = failures->recent[(failures->collections - record->count + i) %
						    FAILURE_STEPS];
	record->held = *held;
	failures->last_failure = failures->collections;
	failures->failures++;
}

void failure_history_take(struct failure_history *failures, const struct observation *observation,
			  const struct analysis *analysis)
{
	if (observation->type == OBSERVED_GC && !observation->is_prelude) {
		struct failure_step *step =
			&failures->recent[failures->collections++ % FAILURE_STEPS];

		step->observation = *observation;
		step->gc_result = analysis->gc_result;
		step->expected =
			gc_copies_young(&observation->gc) ? failures->standing : no_forecast;
		if (observation->gc.outcome == OUTCOME_FAILED)
			add_failure_record(failures, &analysis->holder.held);
	}
	failures->standing = analysis->forecast;
}
