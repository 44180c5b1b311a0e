// SPDX-License-Identifier: MIT
#include "model/analysis/failure_history.h"

#include <string.h>

static void add_episode(struct episodes *episodes)
{
	struct episode *latest = &episodes->list[EPISODES / 2];

	if (episodes->count == EPISODES) {
		memmove(latest, latest + 1, (EPISODES / 2 - 1) * sizeof(*latest));
		episodes->count--;
	}

	struct episode *episode = &episodes->list[episodes->count++];

	episode->count = (int)min64(episodes->collections - episodes->last_failure, EPISODE_STEPS);
	for (int i = 0; i < episode->count; i++)
		episode->steps[i] = episodes->recent[(episodes->collections - episode->count + i) %
						     EPISODE_STEPS];
	episodes->last_failure = episodes->collections;
	episodes->failures++;
}

void episodes_take(struct episodes *episodes, const struct observation *observation,
		   const struct analysis *analysis)
{
	if (observation->type == OBSERVED_GC && !observation->is_prelude) {
		struct step *step = &episodes->recent[episodes->collections++ % EPISODE_STEPS];

		step->observation = *observation;
		step->verdict = analysis->verdict;
		step->expected =
			gc_copies_young(&observation->gc) ? episodes->standing : no_forecast;
		if (observation->gc.outcome == OUTCOME_FAILED)
			add_episode(episodes);
	}
	episodes->standing = analysis->forecast;
}
