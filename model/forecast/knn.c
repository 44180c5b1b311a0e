// SPDX-License-Identifier: MIT
#include "model/forecast/knn.h"

#include <math.h>
#include <stdint.h>
#include <string.h>

#include "model/forecast/ensemble.h"

#define NEAREST 5
#define AGE_BITS (ANALOGUE_MEMORY - 1)

void analogues_add(struct analogues *analogues, const float features[ANALOGUE_FEATURES],
		   const float sequels[ANALOGUE_SEQUELS])
{
	unsigned int at = analogues->count++ % ANALOGUE_MEMORY;

	for (int i = 0; i < ANALOGUE_FEATURES; i++)
		analogues->features[i][at] = features[i];
	for (int i = 0; i < ANALOGUE_SEQUELS; i++)
		analogues->sequels[i][at] = sequels[i];
}

/*
 * Keeps the nearest few of each lane in order. A distance's lowest bits are given over to the
 * moment's age, which breaks ties for the newer, and says afterwards which moment it was.
 */
static void rank(const struct analogues *analogues, const float features[ANALOGUE_FEATURES],
		 floats best[NEAREST + 1])
{
	for (int place = 0; place <= NEAREST; place++)
		best[place] = INFINITY - (floats){ 0 };
	for (int at = 0; at < ANALOGUE_MEMORY; at += LANES) {
		masks ats = at + (masks){ 0, 1, 2, 3 };
		masks ages = ((int)(analogues->count % ANALOGUE_MEMORY) - 1 - ats) & AGE_BITS;
		floats distances = 1 - (floats){ 0 };

#pragma GCC unroll 8
		for (int i = 0; i < ANALOGUE_FEATURES; i++) {
			floats theirs;

			memcpy(&theirs, &analogues->features[i][at], sizeof(theirs));
			distances += (floats)((masks)(theirs - features[i]) & INT32_MAX);
		}
		distances = (floats)(((masks)distances & ~AGE_BITS) | ages);
		if (analogues->count < ANALOGUE_MEMORY)
			distances = choose(ats < (int)analogues->count, distances, best[NEAREST]);
#pragma GCC unroll 8
		for (int place = 0; place < NEAREST; place++) {
			masks swap =
				((masks)distances ^ (masks)best[place]) & (distances < best[place]);

			best[place] = (floats)((masks)best[place] ^ swap);
			distances = (floats)((masks)distances ^ swap);
		}
	}
}

void analogues_find(const struct analogues *analogues, const float features[ANALOGUE_FEATURES],
		    float sequels[ANALOGUE_SEQUELS])
{
	int found = analogues->count < NEAREST ? (int)analogues->count : NEAREST;
	float theirs[ANALOGUE_SEQUELS][PANEL_SEATS] = { 0 };
	floats best[NEAREST + 1];
	int taken[LANES] = { 0 };

	rank(analogues, features, best);
	for (int one = 0; one < found; one++) {
		int lane = 0;

		for (int other = 1; other < LANES; other++)
			lane = best[taken[other]][other] < best[taken[lane]][lane] ? other : lane;

		unsigned int age = ((masks)best[taken[lane]++])[lane] & AGE_BITS;

		for (int i = 0; i < ANALOGUE_SEQUELS; i++)
			theirs[i][one] = analogues->sequels[i][(analogues->count - 1 - age) %
							       ANALOGUE_MEMORY];
	}
	for (int i = 0; i < ANALOGUE_SEQUELS; i++)
		sequels[i] = found ? median_of(theirs[i], found) : 0;
}
