/* SPDX-License-Identifier: MIT */
/* HotSpot's performance counters: the block behind an hsperfdata file. */
#pragma once

#include "user/linux/process.h"

struct counter {
	uint32_t hash;
	uint32_t name;	 /* its offset in the block */
	uint32_t offset; /* of the value */
	uint32_t length; /* of a string; 0 for a number */
};

/* Set `file`, or set it to -1 and set `memory` and `address`; then refresh. */
struct perfdata {
	struct memory *memory;
	uint64_t address; /* of the block, in the JVM */
	int file;
	char *block;
	size_t size;
	uint32_t entries;
	bool ready; /* the JVM has finished starting */
	struct counter *list;
	size_t count; /* 0 where the JVM keeps none (-XX:-UsePerfData) */
};

/* Takes a new copy. -EINVAL: these are no counters, or not yet. */
int perfdata_refresh(struct perfdata *perfdata);
void perfdata_free(struct perfdata *perfdata);

/* Where a counter's value is in the JVM, or 0. Counters never move. */
uint64_t perfdata_address(const struct perfdata *perfdata, const char *name);

/* From the latest copy: UNKNOWN, or empty, for one that this JVM lacks. */
int64_t perfdata_number(const struct perfdata *perfdata, const char *name);
bool perfdata_text(const struct perfdata *perfdata, const char *name, char *to, size_t size);

/* Converts its ticks to nanoseconds. */
int64_t perfdata_ticks_ns(const struct perfdata *perfdata, int64_t ticks);
