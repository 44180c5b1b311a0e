/* SPDX-License-Identifier: MIT */
/* Where the GC probes go in one JVM, and what they copy there. */
#pragma once

#include "bpf/gc_probes.h"
#include "user/probe/sites.h"

enum source_kind {
	SOURCE_BEST,
	SOURCE_USDT,
	SOURCE_UPROBE,
	SOURCE_COUNTERS,
};

struct gc_sites {
	enum origin origin;
	struct site_list list;
	struct jgc_gc_config config;
	bool has_exception_site; /* the last, which is only attached while it is needed */
	int64_t unprobed;	 /* an EVENT_BIT() for each kind of event that has no site */
};

int gc_sites_find(struct gc_sites *sites, const struct jvm *jvm, enum source_kind source_kind,
		  struct fault *fault);
