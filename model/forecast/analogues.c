// SPDX-License-Identifier: MIT
#include "model/forecast/analogues.h"

#include <math.h>

#include "model/forecast/panel.h"

#define NEAREST 5

void analogues_add(struct analogues *analogues, const float features[ANALOGUE_FEATURES],
		   const float sequels[ANALOGUE_SEQUELS])
{
	unsigned int at = analogues->count++ % ANALOGUE_MEMORY;

	for (int i = 0; i < ANALOGUE_FEATURES; i++)
		analogues->features[i][at] = features[i];
	for (int i = 0; i < ANALOGUE_SEQUELS; i++)
		analogues->sequels[i][at] = sequels[i];
}

void analogues_find(const struct analogues *analogues, const float features[ANALOGUE_FEATURES],
		    float sequels[ANALOGUE_SEQUELS])
{
	int count = analogues->count < ANALOGUE_MEMORY ? (int)analogues->count : ANALOGUE_MEMORY;
	float distances[ANALOGUE_MEMORY] = { 0 };
	int nearest[NEAREST];
	int found = 0;

	for (int i = 0; i < ANALOGUE_FEATURES; i++)
		for (int at = 0; at < ANALOGUE_MEMORY; at++)
			distances[at] += fabsf(analogues->features[i][at] - features[i]);
	/* From the newest back: it wins a tie, and is seldom displaced. */
	for (int back = 1; back <= count; back++) {
		int at = (int)((analogues->count - back) % ANALOGUE_MEMORY);

		if (found == NEAREST && distances[at] >= distances[nearest[NEAREST - 1]])
			continue;

		int place = found < NEAREST ? found++ : NEAREST - 1;

		for (; place && distances[at] < distances[nearest[place - 1]]; place--)
			nearest[place] = nearest[place - 1];
		nearest[place] = at;
	}
	for (int i = 0; i < ANALOGUE_SEQUELS; i++) {
		float theirs[NEAREST];

		for (int one = 0; one < found; one++)
			theirs[one] = analogues->sequels[i][nearest[one]];
		sequels[i] = found ? median_of(theirs, found) : 0;
	}
}
