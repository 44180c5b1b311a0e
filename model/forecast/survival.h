/* SPDX-License-Identifier: MIT */
/* The survival rate of each age: of the bytes that enter a young collection, the share copied. */
#pragma once

#include "model/events/collection.h"
#include "model/forecast/ensemble.h"

/*
 * The occupancy from which a survivor space counts as full; PLAB waste keeps it under 1. tune takes
 * a full space for an overflow. The forecast asks for more promotion than was due as well, and uses
 * its share to decide how much more. Each one's measured accuracy rests on its own value.
 */
#define SURVIVOR_FULL_IN_FORECAST 0.95F
#define SURVIVOR_FULL_IN_TUNE 0.93

enum survival_window {
	SURVIVAL_WHOLE_RUN,
	SURVIVAL_RECENT, /* these two need `tracks_recent` */
	SURVIVAL_LAST,
};

/* Start it zeroed. */
struct survival {
	bool tracks_recent;
	struct age_survival {
		double entered;
		double survived;
		int64_t count;
		struct ratio recent;
	} ages[AGES];
};

static inline void survival_learn(struct survival *survival, int age, double entered,
				  double survived)
{
	struct age_survival *at = &survival->ages[age];

	if (!(entered > 0))
		return;
	at->entered += entered;
	at->survived += survived;
	at->count++;
	if (survival->tracks_recent)
		ratio_learn(&at->recent, (float)entered, (float)survived);
}

/* `fallback` is for an age that was never seen: usually the rate of the age before. */
static inline double survival_rate(const struct survival *survival, int age,
				   enum survival_window window, double fallback)
{
	const struct age_survival *at = &survival->ages[age];

	if (!at->count)
		return fallback;
	if (window == SURVIVAL_WHOLE_RUN)
		return at->survived < at->entered ? at->survived / at->entered : 1;
	return ratio_pick(&at->recent, window == SURVIVAL_LAST, 0);
}
