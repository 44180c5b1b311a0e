/* SPDX-License-Identifier: MIT */
/* The state of G1's young gen, from its allocator and its policy. */
#pragma once

#include "model/events/lookahead.h"
#include "user/heap/layout.h"

#define MOST_NUMA_NODES 16

struct g1_young {
	const struct jvm *jvm;
	const struct heap_layout *layout;
	uint64_t bottom;
	int64_t regions; /* committed or not */
	/* A MutatorAllocRegion for each NUMA node */
	uint64_t allocators[MOST_NUMA_NODES];
	int allocator_count;
	int count_offset; /* in those, of the number of regions taken since the last pause */
	/* In the policy; 0 if it was not found. */
	uint64_t lengths_at;
	uint64_t reserve_at;
	int64_t locker_percent;	    /* GCLockerEdenExpansionPercent */
	int64_t plab_waste_percent; /* UNKNOWN unless G1 makes preventive collections */
};

bool g1_young_init(struct g1_young *young, const struct jvm *jvm, const struct heap_layout *layout);

/* Fills in `used`, `eden_limit` and `survivor_limit`. */
bool g1_young_read(const struct g1_young *young, struct young_state *state);
