/* SPDX-License-Identifier: MIT */
/* Programs repeat themselves: what followed the moments that looked most like this one? */
#pragma once

#define KNN_HISTORY 128
#define KNN_FEATURES 6
#define KNN_TARGETS 3

/* Start it zeroed. */
struct knn {
	float features[KNN_FEATURES][KNN_HISTORY];
	float targets[KNN_TARGETS][KNN_HISTORY];
	unsigned int count;
};

void knn_add(struct knn *knn, const float features[KNN_FEATURES], const float targets[KNN_TARGETS]);

/* The median sequels of the nearest few; zero while there are none. All features are in bytes. */
void knn_find(const struct knn *knn, const float features[KNN_FEATURES],
	      float targets[KNN_TARGETS]);
