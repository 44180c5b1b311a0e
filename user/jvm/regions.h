/* SPDX-License-Identifier: MIT */
/* Which parts of G1's old regions have been filled since they were last looked at. */
#pragma once

#include "user/jvm/walk.h"

/* Start it zeroed. */
struct regions {
	size_t count;
	uint64_t *tops;	      /* 0 for a region that is not old */
	struct range *filled; /* by regions_refresh() */
	size_t filled_count;
};

bool regions_refresh(struct regions *regions, const struct jvm *jvm);
void regions_free(struct regions *regions);
