/* SPDX-License-Identifier: MIT */
/* HotSpot's performance counters: the block behind an hsperfdata file. */
#pragma once

#include "user/jvm/structs.h"

struct counter {
	const char *name;
	uint32_t offset; /* of the value, in the block */
	uint32_t length; /* of a string; 0 for a number */
};

struct counters {
	uint64_t address; /* of the block, in the JVM */
	char *block;
	size_t size;
	struct counter *list;
	size_t count;
};

/* Leaves none where the JVM keeps none (-XX:-UsePerfData). */
int counters_read(struct counters *counters, const struct structs *structs);
void counters_free(struct counters *counters);

/* Where a counter's value is in the JVM, or 0. Counters never move. */
uint64_t counters_address(const struct counters *counters, const char *name);
