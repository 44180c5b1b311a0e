/* SPDX-License-Identifier: MIT */
/* The running total of the sizes of a list of nodes, in about two bytes a node. */
#pragma once

#include "model/graph/arena.h"
#include "model/graph/graph.h"

#define SUM_GROUP 128

/* The sums within a group count from its start. */
struct sum_group {
	int64_t bytes_before;
	int64_t *large; /* in bytes, where `words` cannot hold them; else NULL */
	uint16_t words[SUM_GROUP];
};

struct size_sums {
	struct sum_group *groups;
	size_t group_count;
	struct arena large;
};

/* NO_NODE has no size. Free the sums even when this fails. */
int size_sums_init(struct size_sums *sums, const struct graph *graph, const uint32_t *nodes,
		   uint32_t count);
void size_sums_free(struct size_sums *sums, struct workspace *workspace);

/* `index` may be the count. */
static inline int64_t size_sums_before(const struct size_sums *sums, uint32_t index)
{
	const struct sum_group *group = &sums->groups[index / SUM_GROUP];

	return group->bytes_before + (group->large
					      ? group->large[index % SUM_GROUP]
					      : (int64_t)group->words[index % SUM_GROUP] * WORD);
}
