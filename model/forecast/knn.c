// SPDX-License-Identifier: MIT
#include "model/forecast/knn.h"

#include <math.h>
#include <stdint.h>
#include <string.h>

#include "model/forecast/ensemble.h"

#define NEIGHBOURS 5
#define AGE_BITS (KNN_HISTORY - 1)

void knn_add(struct knn *knn, const float features[KNN_FEATURES], const float targets[KNN_TARGETS])
{
	unsigned int at = knn->count++ % KNN_HISTORY;

	for (int i = 0; i < KNN_FEATURES; i++)
		knn->features[i][at] = features[i];
	for (int i = 0; i < KNN_TARGETS; i++)
		knn->targets[i][at] = targets[i];
}

/*
 * Keeps each SIMD lane's nearest neighbours in order. A distance's lowest bits are replaced by the
 * sample's age, which breaks ties for the newer one and identifies the sample afterwards.
 */
static void rank(const struct knn *knn, const float features[KNN_FEATURES],
		 floats best[NEIGHBOURS + 1])
{
	for (int place = 0; place <= NEIGHBOURS; place++)
		best[place] = INFINITY - (floats){ 0 };
	for (int at = 0; at < KNN_HISTORY; at += LANES) {
		masks ats = at + (masks){ 0, 1, 2, 3 };
		masks ages = ((int)(knn->count % KNN_HISTORY) - 1 - ats) & AGE_BITS;
		floats distances = 1 - (floats){ 0 };

#pragma GCC unroll 8
		for (int i = 0; i < KNN_FEATURES; i++) {
			floats theirs;

			memcpy(&theirs, &knn->features[i][at], sizeof(theirs));
			distances += (floats)((masks)(theirs - features[i]) & INT32_MAX);
		}
		distances = (floats)(((masks)distances & ~AGE_BITS) | ages);
		if (knn->count < KNN_HISTORY)
			distances = choose(ats < (int)knn->count, distances, best[NEIGHBOURS]);
#pragma GCC unroll 8
		for (int place = 0; place < NEIGHBOURS; place++) {
			masks swap =
				((masks)distances ^ (masks)best[place]) & (distances < best[place]);

			best[place] = (floats)((masks)best[place] ^ swap);
			distances = (floats)((masks)distances ^ swap);
		}
	}
}

void knn_find(const struct knn *knn, const float features[KNN_FEATURES], float targets[KNN_TARGETS])
{
	int found = knn->count < NEIGHBOURS ? (int)knn->count : NEIGHBOURS;
	float theirs[KNN_TARGETS][ENSEMBLE_EXPERTS] = { 0 };
	floats best[NEIGHBOURS + 1];
	int taken[LANES] = { 0 };

	rank(knn, features, best);
	for (int one = 0; one < found; one++) {
		int lane = 0;

		for (int other = 1; other < LANES; other++)
			lane = best[taken[other]][other] < best[taken[lane]][lane] ? other : lane;

		unsigned int age = ((masks)best[taken[lane]++])[lane] & AGE_BITS;

		for (int i = 0; i < KNN_TARGETS; i++)
			theirs[i][one] = knn->targets[i][(knn->count - 1 - age) % KNN_HISTORY];
	}
	for (int i = 0; i < KNN_TARGETS; i++)
		targets[i] = found ? median_of(theirs[i], found) : 0;
}
