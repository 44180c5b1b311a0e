// SPDX-License-Identifier: MIT
#include "model/forecast/knn.h"

#include <math.h>
#include <stdint.h>
#include <string.h>

#include "model/forecast/ensemble.h"

#define NEAREST 5
#define AGE_BITS (ANALOGUE_MEMORY - 1)

void knn_add(struct knn *knn, const float features[ANALOGUE_FEATURES],
	     const float followups[ANALOGUE_FOLLOWUPS])
{
	unsigned int at = knn->count++ % ANALOGUE_MEMORY;

	for (int i = 0; i < ANALOGUE_FEATURES; i++)
		knn->features[i][at] = features[i];
	for (int i = 0; i < ANALOGUE_FOLLOWUPS; i++)
		knn->followups[i][at] = followups[i];
}

/*
 * Keeps the nearest few of each lane in order. A distance's lowest bits are given over to the
 * moment's age, which breaks ties for the newer, and says afterwards which moment it was.
 */
static void rank(const struct knn *knn, const float features[ANALOGUE_FEATURES],
		 floats best[NEAREST + 1])
{
	for (int place = 0; place <= NEAREST; place++)
		best[place] = INFINITY - (floats){ 0 };
	for (int at = 0; at < ANALOGUE_MEMORY; at += LANES) {
		masks ats = at + (masks){ 0, 1, 2, 3 };
		masks ages = ((int)(knn->count % ANALOGUE_MEMORY) - 1 - ats) & AGE_BITS;
		floats distances = 1 - (floats){ 0 };

#pragma GCC unroll 8
		for (int i = 0; i < ANALOGUE_FEATURES; i++) {
			floats theirs;

			memcpy(&theirs, &knn->features[i][at], sizeof(theirs));
			distances += (floats)((masks)(theirs - features[i]) & INT32_MAX);
		}
		distances = (floats)(((masks)distances & ~AGE_BITS) | ages);
		if (knn->count < ANALOGUE_MEMORY)
			distances = choose(ats < (int)knn->count, distances, best[NEAREST]);
#pragma GCC unroll 8
		for (int place = 0; place < NEAREST; place++) {
			masks swap =
				((masks)distances ^ (masks)best[place]) & (distances < best[place]);

			best[place] = (floats)((masks)best[place] ^ swap);
			distances = (floats)((masks)distances ^ swap);
		}
	}
}

void knn_find(const struct knn *knn, const float features[ANALOGUE_FEATURES],
	      float followups[ANALOGUE_FOLLOWUPS])
{
	int found = knn->count < NEAREST ? (int)knn->count : NEAREST;
	float theirs[ANALOGUE_FOLLOWUPS][ENSEMBLE_EXPERTS] = { 0 };
	floats best[NEAREST + 1];
	int taken[LANES] = { 0 };

	rank(knn, features, best);
	for (int one = 0; one < found; one++) {
		int lane = 0;

		for (int other = 1; other < LANES; other++)
			lane = best[taken[other]][other] < best[taken[lane]][lane] ? other : lane;

		unsigned int age = ((masks)best[taken[lane]++])[lane] & AGE_BITS;

		for (int i = 0; i < ANALOGUE_FOLLOWUPS; i++)
			theirs[i][one] =
				knn->followups[i][(knn->count - 1 - age) % ANALOGUE_MEMORY];
	}
	for (int i = 0; i < ANALOGUE_FOLLOWUPS; i++)
		followups[i] = found ? median_of(theirs[i], found) : 0;
}
