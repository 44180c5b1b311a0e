/* SPDX-License-Identifier: MIT */
/* Which parts of G1's old or eden regions have been filled since they were last looked at. */
#pragma once

#include "user/heap/walk.h"

/* Start it zeroed, except for `of_eden`. */
struct g1_regions {
	bool of_eden; /* else of old */
	size_t count;
	uint64_t bottom;  /* of the first */
	uint64_t *tops;	  /* as accepted; 0 for a region of another type */
	uint64_t *latest; /* the same, as last read */
	struct address_range *filled;
	size_t filled_count;
};

/* Reads where each region's top is now. For old, it only holds if no pause ran meanwhile. */
bool g1_regions_read(struct g1_regions *regions, const struct jvm *jvm);

/* Sets `filled` to what the latest reading adds to the one that was accepted before it. */
void g1_regions_accept(struct g1_regions *regions, const struct jvm *jvm);

/* Whether, by the latest reading, no region of `filled` has been freed. */
bool g1_regions_hold_filled(const struct g1_regions *regions, const struct jvm *jvm);

/* After the regions have been emptied. */
void g1_regions_forget(struct g1_regions *regions);
void g1_regions_free(struct g1_regions *regions);
