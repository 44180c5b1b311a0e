/* SPDX-License-Identifier: MIT */
/* G1's regions, and which parts of them have been filled since they were last looked at. */
#pragma once

#include "user/heap/walk.h"

enum g1_region_kind {
	G1_FREE,
	G1_EDEN,
	G1_SURVIVOR,
	G1_OLD, /* or archive */
	G1_HUMONGOUS_START,
	G1_HUMONGOUS_REST,
};

struct g1_region {
	enum g1_region_kind kind;
	bool is_archive; /* mapped from the CDS archive, on JDK 9 to 20 */
	uint64_t top;
};

/* Committed or not; 0 if it cannot be read. */
size_t g1_regions_count(const struct jvm *jvm);
bool g1_regions_list(const struct jvm *jvm, struct g1_region *regions, size_t count);

/* HotSpot's object for each region; 0 for one that was never committed. */
bool g1_regions_read_objects(const struct jvm *jvm, uint64_t *objects, size_t count);
void g1_regions_read_tops(const struct jvm *jvm, const uint64_t *objects, uint64_t *tops,
			  size_t count);

/* Where such an object points to its remembered set. */
int64_t g1_regions_remset_offset(const struct jvm *jvm);

/* The size of the young regions that hold a pinned object, or UNKNOWN. */
int64_t g1_regions_pinned_young(const struct jvm *jvm);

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
