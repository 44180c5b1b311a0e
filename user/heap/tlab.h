/* SPDX-License-Identifier: MIT */
/* A thread's TLAB, read while the thread runs. */
#pragma once

#include "user/hotspot/jvm.h"

struct tlab {
	uint64_t start; /* all three are 0 while it has none */
	uint64_t top;
	uint64_t end;
	int64_t allocated;	   /* by the thread so far, up to `top` */
	uint32_t slow_allocations; /* outside TLABs, since the last collection; 0 on JDK 8 */
};

/* `thread` is the JavaThread. Fails during a refill. */
bool tlab_read(struct tlab *tlab, const struct jvm *jvm, uint64_t thread);

/* The bytes that it has allocated so far. During a refill, its current TLAB is left out. */
int64_t tlab_allocated(const struct jvm *jvm, uint64_t thread);
