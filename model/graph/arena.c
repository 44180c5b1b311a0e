// SPDX-License-Identifier: MIT
#include "model/graph/arena.h"

#include "model/number.h"

/* Slabs grow with the arena: large ones get huge pages, whose unused end is resident too. */
#define LEAST_SLAB_BYTES (256 * KB)
#define MOST_SLAB_BYTES (64 * MB)

struct slab {
	struct slab *next;
	size_t bytes;
};

static bool add_slab(struct arena *arena, struct workspace *workspace, size_t needed)
{
	size_t usual = min64(max64(arena->bytes / 3, LEAST_SLAB_BYTES), MOST_SLAB_BYTES);
	size_t bytes = max64(usual, sizeof(struct slab) + needed);
	struct slab *slab = workspace->allocate(workspace, bytes);

	if (slab) {
		*slab = (struct slab){ arena->slabs, bytes };
		*arena = (struct arena){ slab, (uint8_t *)(slab + 1), (uint8_t *)slab + bytes,
					 arena->bytes + bytes };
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
