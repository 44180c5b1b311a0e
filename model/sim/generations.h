/* SPDX-License-Identifier: MIT */
/* Serial, CMS and Parallel: an eden, two survivor spaces, and one old space. */
#pragma once

#include "model/sim/state.h"

#define ALLOCATION_FAILURE "Allocation Failure"

struct generations {
	struct heap heap;
	int64_t used[SIM_SPACES];
	int64_t capacity[SIM_SPACES];
	int64_t fulls;
	int64_t shrink_percent;
	bool is_tight; /* the last full collection could not empty eden */
	int64_t swept_drops;
};

static inline struct generations *generations_of(struct heap *heap)
{
	return (struct generations *)heap;
}

void generations_measure(const struct heap *heap, struct spaces *used, struct spaces *capacity);

/* Whether a young collection would run, and not be refused. */
bool generations_is_safe(const struct generations *gens);
struct collection *generations_begin(struct generations *gens, enum gc_kind kind,
				     const char *cause);
void generations_swap_survivors(struct generations *gens, bool emptied);

/* Why an object of this size is allocated in old, or MOVE_NONE. */
enum move_rule generations_direct_rule(const struct generations *gens, int64_t size);

/* Puts as many of the batch in a space as fit, and returns how many. Old grows if `grow`. */
int64_t generations_put(struct generations *gens, enum sim_space place, struct batch batch,
			bool grow);

void generations_lay_out_young(struct generations *gens, int64_t size);

/* Counts a full collection of Serial or CMS, and returns the dead bytes that it leaves in old. */
int64_t generations_dead_filler(struct generations *gens, bool maximal);

/*
 * Slides all that is live into old, and what does not fit there into the young spaces. The lowest
 * `filler` dead bytes stay.
 */
void generations_compact(struct generations *gens, int64_t filler);

/* After a full collection, by how much of old is free. */
void generations_resize(struct generations *gens);

/* Frees what is dead in old, and moves nothing. */
void generations_sweep(struct generations *gens);
