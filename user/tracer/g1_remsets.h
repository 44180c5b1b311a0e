/* SPDX-License-Identifier: MIT */
/* The cards that G1's refinement has cleaned, and moved into young regions' remembered sets. */
#pragma once

#include "user/tracer/remset_walk.h"

/* The start of a remembered set, within which is all that leads to its cards. */
#define REMSET_WORDS 48

/* vmStructs describes none. Each recognises its own by what such a set must hold. */
struct remset_format {
	/* From one young region's set. Returns the walk's `layout`, to be freed; or NULL. */
	void *(*recognise)(const struct remset_walk *walk, uint64_t region,
			   const uint64_t words[REMSET_WORDS]);
	/* `sets` has each young region's, and `regions` the regions. */
	bool (*begin)(struct remset_walk *walk, const uint64_t *regions, const uint64_t *sets,
		      size_t count);
};

extern const struct remset_format g1_region_tables_format; /* up to JDK 17 */
extern const struct remset_format g1_card_sets_format;

/* Start it zeroed. */
struct g1_remsets {
	struct remset_walk walk;
	const struct remset_format *format; /* once it is recognised */
	ARRAY(uint64_t) regions;
	ARRAY(uint64_t) sets;
};

void g1_remsets_free(struct g1_remsets *remsets);

/* Adds to `cards`. Returns as remset_walk_run(); 0 too unless they are known. */
int g1_remsets_read(struct g1_remsets *remsets, struct heap_access *access,
		    const struct heap_ranges *ranges, struct old_cards *cards, int64_t until_ns);

/* Whether a reading has recognised their format, on a release that is known. */
bool g1_remsets_are_known(const struct g1_remsets *remsets);
