/* SPDX-License-Identifier: MIT */
/* Where the heap's spaces and statistics are in a JVM's memory. */
#pragma once

#include "user/hotspot/jvm.h"

struct heap_layout {
	struct jgc_fetch values[JGC_VALUES];
	uint64_t ages_at;
	uint64_t cause_at;
	uint64_t average_at; /* of the promotion average, a struct jgc_average; or 0 */
};

void heap_layout_locate(struct heap_layout *layout, const struct jvm *jvm);

/* Only G1's sizes and counts of regions, which needs no search. */
void heap_layout_locate_g1(struct heap_layout *layout, const struct vmstructs *vmstructs);

/* HotSpot's objects for the contiguous spaces; 0 for a space of any other kind. */
struct heap_spaces {
	uint64_t eden;
	uint64_t from;
	uint64_t to;
	uint64_t old;
	uint64_t free_lists;	 /* CMS's old, which has no top */
	uint64_t young_reserved; /* a MemRegion */
	uint64_t whole;		 /* Epsilon's only space */
};

struct extent {
	uint64_t bottom;
	uint64_t top;
	uint64_t end;
};

struct heap_spaces heap_layout_spaces(const struct jvm *jvm);
struct extent heap_layout_extent(const struct jvm *jvm, uint64_t space);
/* Leaves both alone if the space cannot be read. */
void heap_layout_measure(const struct jvm *jvm, uint64_t space, int64_t *used, int64_t *capacity);

/* How many collections have begun, or UNKNOWN. */
int64_t heap_layout_collections(const struct jvm *jvm);
uint64_t heap_layout_collections_at(const struct vmstructs *vmstructs);
int64_t heap_layout_full_collections(const struct jvm *jvm);
uint64_t heap_layout_full_collections_at(const struct vmstructs *vmstructs);
bool heap_layout_is_collecting(const struct jvm *jvm);
uint64_t heap_layout_is_collecting_at(const struct vmstructs *vmstructs);

/* All that is reserved for the heap. */
struct extent heap_layout_range(const struct jvm *jvm);
/* The same for young. All 0 where young has no address range of its own. */
struct extent heap_layout_young_range(const struct jvm *jvm);
