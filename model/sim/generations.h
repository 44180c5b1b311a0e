/* SPDX-License-Identifier: MIT */
/* Serial, CMS and Parallel: an eden, two survivor spaces, and one old space. */
#pragma once

#include "model/sim/state.h"

struct generations {
	struct heap heap;
	int64_t used[SIM_SPACES];
	int64_t capacity[SIM_SPACES];
	int64_t youngs;
	int64_t fulls;
	int64_t shrink_percent;
	bool is_tight; /* the last full collection could not empty eden */
	int64_t swept_drops;
};

static inline struct generations *generations_of(struct heap *heap)
{
	return (struct generations *)heap;
}

/* Puts as many of the batch in a space as fit, and returns how many. Old grows if `grow`. */
int64_t generations_put(struct generations *gens, enum sim_space place, struct batch batch,
			bool grow);

void generations_lay_out_young(struct generations *gens, int64_t size);

/* Slides all that is live into old, and what does not fit there into the young spaces. */
void generations_compact(struct generations *gens, bool maximal);

/* After a full collection, by how much of old is free. */
void generations_resize(struct generations *gens);

/* Frees what is dead in old, and moves nothing. */
void generations_sweep(struct generations *gens);
