// SPDX-License-Identifier: MIT
/* The moves of G1. */
#include "user/heap/g1_regions.h"
#include "user/heap/layout.h"
#include "user/tracer/pause_moves.h"

struct g1_moves {
	struct pause_moves pauses;
	size_t count;
	struct g1_region *regions;
	struct g1_region *previous;
};

static bool is_young(enum g1_region_kind kind)
{
	/* A free region may become eden at any time. */
	return kind == G1_FREE || kind == G1_EDEN || kind == G1_SURVIVOR;
}

/* Adds to the last range if that ends there. */
static bool extend(address_ranges *ranges, uint64_t start, uint64_t end)
{
	if (!ranges->count || ranges->items[ranges->count - 1].end != start)
		return heap_ranges_add(ranges, start, end);
	ranges->items[ranges->count - 1].end = end;
	return true;
}

static bool add_region(struct heap_ranges *ranges, const struct g1_region *region,
		       const struct g1_region *previous, uint64_t bottom, uint64_t end)
{
	/* On JDK 8 the top of a humongous object's first region is the object's end. */
	uint64_t top = region->top < end ? region->top : end;
	bool is_vacated = !is_young(previous->kind) &&
			  (region->kind != previous->kind || region->top < previous->top);

	if ((is_vacated && !extend(&ranges->vacated, bottom, end)) ||
	    (is_young(region->kind) && !extend(&ranges->young, bottom, end)))
		return false;
	if (region->kind == G1_FREE || top <= bottom)
		return true;
	ranges->used_bytes += (int64_t)(top - bottom);
	if (region->kind != G1_EDEN && !extend(&ranges->settled, bottom, top))
		return false;
	return (region->kind == G1_HUMONGOUS_REST ? extend : heap_ranges_add)(&ranges->used, bottom,
									      top);
}

static int read_ranges(struct heap_moves *moves, struct heap_ranges *ranges)
{
	struct g1_moves *g1 = (struct g1_moves *)moves;
	const struct jvm *jvm = g1->pauses.jvm;
	struct extent heap = heap_layout_range(jvm);
	uint64_t bytes = jvm->identity.region;
	size_t count = g1->count;

	if (count * bytes > heap.end - heap.bottom || !g1_regions_list(jvm, g1->regions, count))
		return -EPROTO;
	for (size_t i = 0; i < count; i++) {
		uint64_t bottom = heap.bottom + i * bytes;

		if (!add_region(ranges, &g1->regions[i], &g1->previous[i], bottom, bottom + bytes))
			return -ENOMEM;
		g1->previous[i] = g1->regions[i];
	}
	return 0;
}

static void close_moves(struct heap_moves *moves)
{
	struct g1_moves *g1 = (struct g1_moves *)moves;

	free(g1->regions);
	free(g1->previous);
	free(g1);
}

int g1_moves_open(struct heap_moves **moves, struct references *references, struct fault *fault)
{
	const struct jvm *jvm = references->objects.jvm;
	size_t count = g1_regions_count(jvm);

	if (!count || jvm->identity.region < MB || jvm->identity.region > GB)
		return fail(fault, EPROTO, "cannot find the G1 regions of JVM %s", jvm->name);

	struct g1_moves *g1 = calloc(1, sizeof(*g1));

	if (!g1)
		return fail(fault, ENOMEM, "out of memory");
	g1->pauses.moves = (struct heap_moves){ .read_ranges = read_ranges, .close = close_moves };
	pause_moves_init(&g1->pauses, jvm);
	g1->regions = calloc(count, sizeof(*g1->regions));
	g1->previous = calloc(count, sizeof(*g1->previous));
	g1->count = count;
	*moves = &g1->pauses.moves;
	return g1->regions && g1->previous ? 0 : fail(fault, ENOMEM, "out of memory");
}
