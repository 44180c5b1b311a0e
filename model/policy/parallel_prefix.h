/* SPDX-License-Identifier: MIT */
/* The dense prefix: the bottom of old, which Parallel's full collection leaves where it is. */
#pragma once

#include <stddef.h>

#include "model/policy/sizing.h"

/* A stretch of old whose live bytes are spread evenly. */
struct old_extent {
	int64_t size;
	int64_t live;
};

struct parallel_marking {
	const struct old_extent *extents; /* from the bottom of old to its top */
	size_t count;
	int64_t capacity; /* of old */
	int64_t young_live;
	bool is_maximal; /* for System.gc(), or as the last resort of an allocation */
};

struct parallel_compactions {
	int64_t count;
	int64_t last_maximal;
};

/* Counts a full collection, and returns the dead bytes that it leaves in the prefix. */
int64_t parallel_dead_prefix(struct parallel_compactions *compactions, const struct sizing *sizing,
			     const struct parallel_marking *marking);
