/* SPDX-License-Identifier: MIT */
/* Where the heap's own figures are in a JVM's memory. */
#pragma once

#include "user/jvm/jvm.h"

struct heap_layout {
	struct jgc_fetch values[JGC_VALUES];
	uint64_t ages_at;
	uint64_t cause_at;
};

void heap_locate(struct heap_layout *layout, const struct jvm *jvm);
