/* SPDX-License-Identifier: MIT */
/* Programs repeat themselves: what followed the moments that looked most like this one? */
#pragma once

#define ANALOGUE_MEMORY 128
#define ANALOGUE_FEATURES 6
#define ANALOGUE_SEQUELS 3

/* Start it zeroed. */
struct analogues {
	float features[ANALOGUE_FEATURES][ANALOGUE_MEMORY];
	float sequels[ANALOGUE_SEQUELS][ANALOGUE_MEMORY];
	unsigned int count;
};

void analogues_add(struct analogues *analogues, const float features[ANALOGUE_FEATURES],
		   const float sequels[ANALOGUE_SEQUELS]);

/* The median sequels of the nearest few; zero while there are none. All features are in bytes. */
void analogues_find(const struct analogues *analogues, const float features[ANALOGUE_FEATURES],
		    float sequels[ANALOGUE_SEQUELS]);
