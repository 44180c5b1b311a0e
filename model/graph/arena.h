/* SPDX-License-Identifier: MIT */
/* Small pieces of a workspace's memory, which are all released at once. */
#pragma once

#include "model/graph/workspace.h"

/* Start it zeroed. */
struct arena {
	struct slab *slabs;
	uint8_t *at; /* Moving it back returns the unused end of the last piece. */
	uint8_t *end;
	size_t bytes; /* of all slabs */
};

/* Returns NULL without memory. `alignment` is a power of two. */
void *arena_take(struct arena *arena, struct workspace *workspace, size_t bytes, size_t alignment);
void arena_free(struct arena *arena, struct workspace *workspace);
