/* SPDX-License-Identifier: MIT */
/* Shenandoah's table of regions. */
#pragma once

#include "user/hotspot/jvm.h"

enum shenandoah_region_kind {
	SHENANDOAH_FREE,    /* or all garbage, and about to be */
	SHENANDOAH_REGULAR, /* or the first of a humongous object */
	SHENANDOAH_HUMONGOUS_REST,
	SHENANDOAH_COLLECTION_SET,
};

struct shenandoah_region {
	enum shenandoah_region_kind kind;
	bool has_tlab; /* for the caller to set */
	uint64_t top;
	uint64_t compacted_top; /* where the last full collection left it; 0 before the first */
	uint64_t freed_at;	/* differs each time that it is freed */
};

struct shenandoah_regions {
	uint64_t bottom; /* of the heap */
	int shift;
	size_t count;
	uint64_t *addresses;
	int64_t state_offset;
	int64_t top_offset;
};

/* -EPROTO: they are not as expected. Close it even when this fails. */
int shenandoah_regions_open(struct shenandoah_regions *table, const struct jvm *jvm);
void shenandoah_regions_close(struct shenandoah_regions *table);

/* Fills in `count` regions. */
bool shenandoah_regions_read(const struct shenandoah_regions *table, struct memory *memory,
			     struct shenandoah_region *regions);
