/* SPDX-License-Identifier: MIT */
/* Turns successive polls of a JVM's perf data into collections. No I/O and no clock. */
#pragma once

#include "model/events/gc_counters.h"
#include "model/events/observation.h"

/* A memory manager's record of its latest collection, where that may be read. */
struct poll_record {
	int64_t number;
	struct spaces before;
	struct spaces after;
};

struct poll {
	struct gc_counter counters[GC_COUNTERS];
	struct poll_record records[GC_COUNTERS];
	char cause[48];
	char last_cause[48];
	struct occupancy occupancy;
	int64_t threshold;
	int64_t desired_survivor;
	/* G1, in whole regions */
	int64_t old_regions_bytes;
	int64_t humongous_bytes;
	struct age_table ages;
};

struct perfdata_decode {
	struct jvm_identity jvm;
	struct sink sink;
	int64_t started_at_ns; /* the wall clock at uptime zero; the caller keeps it current */
	struct poll last;
	int64_t last_exit_ns;
	int may_be_mixed; /* for so many more of G1's pauses */
};

/* Whether a collection has ended since the last poll that was taken. */
bool perfdata_decode_has_new(const struct perfdata_decode *decoder, const struct poll *now);
void perfdata_decode_take(struct perfdata_decode *decoder, const struct poll *now);
