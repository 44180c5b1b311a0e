/* SPDX-License-Identifier: MIT */
/* HotSpot's collectors, and the table of how they differ. Other code asks the table. */
#pragma once

#include "model/number.h"

enum collector {
	COLLECTOR_UNKNOWN,
	COLLECTOR_SERIAL,
	COLLECTOR_CMS,
	COLLECTOR_PARALLEL,
	COLLECTOR_G1,
	COLLECTOR_ZGC,
	COLLECTOR_SHENANDOAH,
	COLLECTOR_EPSILON,
	COLLECTORS,
};

struct collector_traits {
	const char *name;     /* as in JSON; NULL for an unknown collector */
	const char *flag;     /* the -XX switch that selects it */
	const char *log_name; /* what follows "Using " in its log */
	bool copies_young;    /* in stop-the-world collections, which is what the model covers */
	bool has_fixed_generations; /* young and old each have an address range and a limit */
	bool shares_regions;	    /* young and old take their regions from one pool */
	bool has_defnew; /* young is DefNew or ParNew, with age tables and their promotion guarantee
			  */
	bool has_size_policy;	 /* PSAdaptiveSizePolicy sets young's sizes and the threshold */
	bool has_free_lists;	 /* old is swept in place, and can fragment */
	bool is_single_threaded; /* it copies without PLABs */
	bool has_concurrent_mode_failure; /* a full collection takes over a running cycle */
	bool marks_concurrently;	  /* a full collection is a fallback */
	bool compacts_concurrently;	  /* allocation can stall */
	bool can_degenerate;		  /* a concurrent cycle may finish in a pause */
	bool logs_after_marking;	  /* its log gives a cycle's first occupancy only then */
	bool counters_mix_phases;	  /* its perf counters add concurrent time to pauses */
	bool has_uncounted_cycles;	  /* a cycle does not raise total_collections */
	bool has_minor_cycles;		  /* when generational, in its first perf counter */
	bool passes_cause_code;		  /* only gc_end's argument has a cycle's cause */
	bool has_coloured_pointers;
	bool never_collects;
	const char *failure;	       /* what a young collection that finds no room is called */
	int64_t default_max_threshold; /* MaxTenuringThreshold */
};

extern const struct collector_traits collector_traits[COLLECTORS];
