/* SPDX-License-Identifier: MIT */
/* From the fates of sampled blocks to the bytes that stay at each site. This does no I/O. */
#pragma once

#include "user/collect/malloc_blocks.h"

struct malloc_run {
	int64_t began_ns;
	int64_t ended_ns;
	double most_slowdown; /* of the calls on heap blocks in a window; at least 1 */
	int64_t growth;	      /* of what malloc has allocated, as measured; or UNKNOWN */
	/* The stacks that freed blocks that were not sampled. NULL if no free was missed. */
	const struct call_tree *frees;
};

/*
 * Gives each site what it has allocated in the run and will keep, as `bytes`
 * and `samples`. Without memory, they stay empty. Returns the bytes of the sites whose blocks are
 * all too young to tell.
 */
int64_t malloc_estimate(struct malloc_blocks *blocks, const struct malloc_run *run);
