/* SPDX-License-Identifier: MIT */
/* k nearest neighbours regression, by Manhattan distance, over recent collections. */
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

/* Each target's median over the neighbours; zero while there are none. Features are in bytes. */
void knn_find(const struct knn *knn, const float features[KNN_FEATURES],
	      float targets[KNN_TARGETS]);
