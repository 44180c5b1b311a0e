/* SPDX-License-Identifier: MIT */
/* Choosing where to probe one JVM, and what to copy there. */
#pragma once

#include "bpf/probes.h"
#include "user/elf/usdt.h"
#include "user/hotspot/jvm.h"

enum source_kind {
	SOURCE_BEST,
	SOURCE_USDT,
	SOURCE_UPROBE,
	SOURCE_COUNTERS,
};

struct gc_sites {
	enum origin origin;
	int site_count;
	__u64 offsets[JGC_SITES]; /* in libjvm's file */
	struct jgc_jvm config;
	/* Whether one more site follows those, which is only set while it is needed: JGC_EXCEPTION.
	 */
	bool has_exception_site;
	int64_t unprobed; /* an EVENT_BIT() for each kind of event that has no site */
};

int gc_sites_make(struct gc_sites *sites, const struct jvm *jvm, enum source_kind source_kind,
		  struct fault *fault);

/* Says in the JVM's facts which way in this is, and what it cannot see. */
void gc_sites_describe(const struct gc_sites *sites, struct jvm *jvm);

struct jgc_fetch gc_sites_fetch(struct operand operand);
