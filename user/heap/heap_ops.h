/* SPDX-License-Identifier: MIT */
/* What differs between collectors in reading the heap. An operation that one lacks is NULL. */
#pragma once

#include "user/heap/layout.h"

struct heap_ops {
	/* Adds the collector's own addresses to those that all have. */
	void (*locate)(struct heap_layout *layout, const struct jvm *jvm);

	/* Its contiguous spaces, and vmStructs' names for their bottom, top and end. */
	struct heap_spaces (*spaces)(const struct jvm *jvm);
	const char *const *space_fields;

	/* One of these corrects the counters. Each leaves alone what it cannot read. */
	void (*read_generations)(struct occupancy *occupancy, const struct jvm *jvm);
	void (*read_whole_heap)(const struct jvm *jvm, int64_t *used, int64_t *capacity);

	/* Returns how many words add up to the heap's use, and gives the addresses that fit. */
	int (*locate_used)(const struct jvm *jvm, uint64_t *addresses, int room);

	/* Its performance counters */
	int64_t capacity_padding; /* added to each capacity, so that jstat never divides by zero */
	bool uses_only_s1;	  /* survivors are never in S0 */
	bool counts_all_as_old;	  /* even when it has generations */
	bool times_concurrent_work; /* and not only pauses */

	bool lacks_age_table;	  /* though it ages objects */
	bool is_in_shared_memory; /* the heap is a file, which may be mapped several times */
};

extern const struct heap_ops serial_heap_ops, parallel_heap_ops, g1_heap_ops, zgc_heap_ops,
	shenandoah_heap_ops, epsilon_heap_ops;

const struct heap_ops *heap_ops_of(const struct jvm *jvm);

/* For the operations. A number at a fixed address, or nothing for address 0. */
struct jgc_fetch heap_fetch_at(uint64_t address, int size);

/* A field of an object that another may replace, as the two survivor spaces do. */
struct jgc_fetch heap_fetch_behind(const struct vmstructs *vmstructs, uint64_t pointer,
				   const char *field);
