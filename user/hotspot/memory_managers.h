/* SPDX-License-Identifier: MIT */
/* The objects behind the JVM's management beans: its memory pools and their managers. */
#pragma once

#include "user/hotspot/jvm.h"

struct memory_managers {
	uint64_t addresses[JGC_MANAGERS]; /* as in jvm->names; 0 for one that this JDK lacks */
	uint64_t pool_indexes[JGC_POOLS];
	int stats_offset; /* of a manager's pointer to the statistics that it is filling in */
};

/* Needs symbols. Returns whether all was found. */
bool memory_managers_find(struct memory_managers *managers, const struct jvm *jvm);

/* What a manager recorded of its latest collection. Returns its number, or UNKNOWN. */
int64_t memory_managers_latest(const struct memory_managers *managers, const struct jvm *jvm,
			       int manager, struct spaces *before, struct spaces *after);
