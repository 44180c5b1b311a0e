// SPDX-License-Identifier: MIT
#include "model/events/collector.h"

#define UNMODELLED .failure = "promotion failure", .default_max_threshold = 15
#define CONCURRENT UNMODELLED, .marks_concurrently = true, .compacts_concurrently = true
#define FIXED(threshold)                                                                           \
	.copies_young = true, .has_fixed_generations = true, .failure = "promotion failure",       \
	.default_max_threshold = (threshold)

const struct collector_traits collector_traits[COLLECTORS] = {
	[COLLECTOR_UNKNOWN] = { UNMODELLED },
	[COLLECTOR_SERIAL] = { "serial", "UseSerialGC", "Serial", FIXED(15), .has_defnew = true,
			       .is_single_threaded = true },
	[COLLECTOR_CMS] = { "cms", "UseConcMarkSweepGC", "Concurrent Mark Sweep", FIXED(6),
			    .has_defnew = true, .has_free_lists = true,
			    .has_concurrent_mode_failure = true, .marks_concurrently = true },
	[COLLECTOR_PARALLEL] = { "parallel", "UseParallelGC", "Parallel", FIXED(15),
				 .has_size_policy = true },
	[COLLECTOR_G1] = { "g1", "UseG1GC", "G1", .copies_young = true, .shares_regions = true,
			   .marks_concurrently = true, .failure = "evacuation failure",
			   .default_max_threshold = 15 },
	[COLLECTOR_ZGC] = { "zgc", "UseZGC", "The Z Garbage Collector", CONCURRENT,
			    .has_coloured_pointers = true, .has_minor_cycles = true,
			    .passes_cause_code = true },
	[COLLECTOR_SHENANDOAH] = { "shenandoah", "UseShenandoahGC", "Shenandoah", CONCURRENT,
				   .can_degenerate = true, .logs_after_marking = true,
				   .counters_mix_phases = true, .has_uncounted_cycles = true },
	[COLLECTOR_EPSILON] = { "epsilon", "UseEpsilonGC", "Epsilon", UNMODELLED,
				.never_collects = true },
};
