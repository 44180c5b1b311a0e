/* SPDX-License-Identifier: MIT */
/* Programs repeat themselves: what followed the moments that looked most like this one? */
#pragma once

#define ANALOGUE_MEMORY 128
#define ANALOGUE_FEATURES 6
#define ANALOGUE_FOLLOWUPS 3

/* Start it zeroed. */
struct knn {
	float features[ANALOGUE_FEATURES][ANALOGUE_MEMORY];
	float followups[ANALOGUE_FOLLOWUPS][ANALOGUE_MEMORY];
	unsigned int count;
};

void knn_add(struct knn *knn, const float features[ANALOGUE_FEATURES],
	     const float followups[ANALOGUE_FOLLOWUPS]);

/* The median sequels of the nearest few; zero while there are none. All features are in bytes. */
void knn_find(const struct knn *knn, const float features[ANALOGUE_FEATURES],
	      float followups[ANALOGUE_FOLLOWUPS]);
