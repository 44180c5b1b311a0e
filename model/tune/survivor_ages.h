/* SPDX-License-Identifier: MIT */
/* Follows the ages in the survivor space from one collection to the next, by table or by guess. */
#pragma once

#include "model/tune/workload.h"

/* Without age tables, the sizes of the spaces allow any of these. */
enum age_spread {
	AGES_USUAL,
	AGES_YOUNGEST, /* nearly all come from eden, and are promoted as early as they can be */
	AGES_EVEN,
};

/* Fills in `workload->interval`. `limit` is the survivor space's. Returns what was promoted. */
struct promoted_bytes survivor_ages_take(struct workload *workload, const struct collection *gc,
					 int64_t limit);

/* Sets no rate and no survivor of any age. */
void survivor_ages_clear(struct gc_interval *interval);

/* For a copy of a finished workload that has no age table, with intervals of its own. */
void survivor_ages_respread(struct workload *workload, enum age_spread spread);
