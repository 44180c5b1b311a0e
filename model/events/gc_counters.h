/* SPDX-License-Identifier: MIT */
/* HotSpot's perf counters for one kind of collection. */
#pragma once

#include "model/number.h"

/* Young collections, full ones, and a concurrent collector's pauses. */
#define GC_COUNTERS 3

struct gc_counter {
	int64_t begun; /* UNKNOWN where the JVM keeps no such counter */
	int64_t total_ns;
	int64_t entry_ns; /* uptime, of the latest to begin */
	int64_t exit_ns;  /* of the latest to end */
};

static inline bool gc_counter_is_running(const struct gc_counter *counter)
{
	return counter->entry_ns > counter->exit_ns;
}
