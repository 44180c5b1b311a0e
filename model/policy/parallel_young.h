/* SPDX-License-Identifier: MIT */
/*
 * Where Parallel's eden and survivor spaces lie. The space that holds the survivors cannot move, so
 * new sizes take effect over two collections.
 */
#pragma once

#include "model/policy/sizing.h"

/* Offsets from the bottom of young, where eden starts. */
struct survivor_space {
	int64_t start;
	int64_t end;
};

struct parallel_young {
	int64_t committed;
	int64_t eden;
	struct survivor_space from;
	struct survivor_space to;
};

/* Bytes: of eden, and of each survivor space. */
struct young_sizes {
	int64_t eden;
	int64_t survivor;
};

static inline int64_t survivor_capacity(struct survivor_space space)
{
	return space.end - space.start;
}

struct parallel_young parallel_young_start(struct young_sizes sizes);
void parallel_young_swap(struct parallel_young *young);

/* Commits or gives back memory for the wanted sizes, between the first and the largest young. */
void parallel_young_commit(struct parallel_young *young, const struct sizing *sizing,
			   struct young_sizes wanted, int64_t from_used);

/* Moves an empty eden and to-space as near to the wanted sizes as from-space lets them. */
void parallel_young_arrange(struct parallel_young *young, const struct sizing *sizing,
			    struct young_sizes wanted, int64_t from_used);
