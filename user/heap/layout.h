/* SPDX-License-Identifier: MIT */
/* Where the heap's own figures are in a JVM's memory. */
#pragma once

#include "user/hotspot/jvm.h"

struct heap_layout {
	struct jgc_fetch values[JGC_VALUES];
	uint64_t ages_at;
	uint64_t cause_at;
};

void heap_layout_locate(struct heap_layout *layout, const struct jvm *jvm);

/* Only G1's totals. */
void heap_layout_locate_g1(struct heap_layout *layout, const struct vmstructs *vmstructs);

/* HotSpot's objects for the spaces that are filled from one end; 0 for any other. */
struct heap_spaces {
	uint64_t eden;
	uint64_t from;
	uint64_t old;
};

struct extent {
	uint64_t bottom;
	uint64_t top;
	uint64_t end;
};

struct heap_spaces heap_layout_spaces(const struct jvm *jvm);
struct extent heap_layout_extent(const struct jvm *jvm, uint64_t space);

/* How many collections have begun, or UNKNOWN. */
int64_t heap_layout_collections(const struct jvm *jvm);
uint64_t heap_layout_collections_at(const struct vmstructs *vmstructs);
int64_t heap_layout_full_collections(const struct jvm *jvm);
bool heap_layout_is_collecting(const struct jvm *jvm);

/* All that is reserved for young. Its bottom is 0 where young has no place of its own. */
struct extent heap_layout_young_range(const struct jvm *jvm);
