/* SPDX-License-Identifier: MIT */
/* Choosing where to probe one JVM, and what to copy there. */
#pragma once

#include "user/elf/usdt.h"
#include "user/hotspot/jvm.h"

enum way {
	WAY_BEST,
	WAY_USDT,
	WAY_UPROBE,
	WAY_COUNTERS,
};

struct plan {
	enum origin origin;
	int site_count;
	__u64 offsets[JGC_SITES]; /* in libjvm's file */
	struct jgc_jvm kernel;
	/* Whether one more site follows those, which is only set while it is needed: JGC_EXCEPTION.
	 */
	bool has_exception_site;
	int64_t unprobed; /* an EVENT_BIT() for each kind of event that has no site */
};

int plan_make(struct plan *plan, const struct jvm *jvm, enum way way, struct fault *fault);

/* Says in the JVM's facts which way in this is, and what it cannot see. */
void plan_describe(const struct plan *plan, struct jvm *jvm);

struct jgc_fetch plan_fetch(struct operand operand);
