// SPDX-License-Identifier: MIT
#include "model/events/collector.h"

#define GENERATIONAL(kind, threshold)                                                              \
	.copies_young = true, .failure = (kind), .default_max_threshold = (threshold)
#define FIXED(threshold) GENERATIONAL("promotion failure", threshold), .has_fixed_generations = true
#define CONCURRENT                                                                                 \
	.failure = "promotion failure", .default_max_threshold = 15, .marks_concurrently = true,   \
	.compacts_concurrently = true

const struct collector_traits collector_traits[COLLECTORS] = {
	[COLLECTOR_UNKNOWN] = { .failure = "promotion failure", .default_max_threshold = 15 },
	[COLLECTOR_SERIAL] = { "serial", FIXED(15), .has_defnew = true },
	[COLLECTOR_CMS] = { "cms", FIXED(6), .has_defnew = true, .has_free_lists = true,
			    .marks_concurrently = true },
	[COLLECTOR_PARALLEL] = { "parallel", FIXED(15), .has_size_policy = true },
	[COLLECTOR_G1] = { "g1", GENERATIONAL("evacuation failure", 15), .shares_regions = true,
			   .marks_concurrently = true },
	[COLLECTOR_ZGC] = { "zgc", CONCURRENT, .has_coloured_pointers = true },
	[COLLECTOR_SHENANDOAH] = { "shenandoah", CONCURRENT, .can_degenerate = true },
	[COLLECTOR_EPSILON] = { "epsilon", .never_collects = true, .failure = "promotion failure",
				.default_max_threshold = 15 },
};
