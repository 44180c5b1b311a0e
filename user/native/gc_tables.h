/* SPDX-License-Identifier: MIT */
/*
 * The tables that a collector maps beside the heap: cards, block offsets, mark bitmaps, mark stacks
 * and page tables. vmStructs names only the card table. The others are found by the collector's own
 * pointers to the start of an anonymous page that no other part has.
 */
#pragma once

#include "user/hotspot/jvm.h"
#include "user/linux/pagemap.h"
#include "user/native/span_map.h"

#define MOST_TABLE_POINTERS 96

/* Start it zeroed, and keep it between readings of one JVM: it is searched only once. */
struct gc_tables {
	bool is_searched;
	size_t count;
	uint64_t pointers[MOST_TABLE_POINTERS]; /* the address of the word before each */
};

/* After the heap, metaspace, code and stacks: assigns each table whose size is stored with it. */
void gc_tables_assign(struct gc_tables *tables, struct span_map *map, const struct jvm *jvm,
		      const struct pagemap *pages);

/* Only once malloc has all its ranges: assigns the others, as far as they may reach. */
void gc_tables_assign_unsized(const struct gc_tables *tables, struct span_map *map,
			      const struct jvm *jvm);
