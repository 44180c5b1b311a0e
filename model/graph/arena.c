// SPDX-License-Identifier: MIT
#include "model/graph/arena.h"

#include "model/number.h"

#define FIRST_SLAB_BYTES (64 * KB)
#define SLAB_BYTES (4 * MB)

struct slab {
	struct slab *next;
	size_t bytes;
};

static bool add_slab(struct arena *arena, struct workspace *workspace, size_t needed)
{
	size_t usual = arena->slabs ? min64(2 * arena->slabs->bytes, SLAB_BYTES) : FIRST_SLAB_BYTES;
	size_t bytes = max64(usual, sizeof(struct slab) + needed);
	struct slab *slab = workspace->allocate(workspace, bytes);

	if (slab) {
		*slab = (struct slab){ arena->slabs, bytes };
		*arena = (struct arena){ slab, (uint8_t *)(slab + 1), (uint8_t *)slab + bytes };
	}
	return slab;
}

void *arena_take(struct arena *arena, struct workspace *workspace, size_t bytes, size_t alignment)
{
	if ((size_t)(arena->end - arena->at) < bytes + alignment &&
	    !add_slab(arena, workspace, bytes + alignment))
		return NULL;

	uint8_t *piece = arena->at + (-(uintptr_t)arena->at & (alignment - 1));

	arena->at = piece + bytes;
	return piece;
}

void arena_free(struct arena *arena, struct workspace *workspace)
{
	while (arena->slabs) {
		struct slab *slab = arena->slabs;

		arena->slabs = slab->next;
		workspace->release(workspace, slab, slab->bytes);
	}
	*arena = (struct arena){ 0 };
}
