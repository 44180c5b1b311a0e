/* SPDX-License-Identifier: MIT */
/* ZGC's own structures in a JVM: its phase, its pages and their forwarding tables. */
#pragma once

#include "user/heap/zgc_colours.h"
#include "user/hotspot/jvm.h"

#define ZGC_GRANULE_SHIFT 21

struct zgc_heap {
	const struct jvm *jvm;
	struct zgc_pointers pointers;
	const char *missing; /* what could not be found, in words; else NULL */
	int generations;
	bool forwards_in_pages; /* JDK 11, where the page table leads to the forwarding tables */

	/* Arrays with a pointer for each granule */
	uint64_t granules;
	uint64_t page_table;
	uint64_t forwarding_tables[ZGC_GENERATIONS];

	/* Addresses */
	uint64_t good_colour_at;
	uint64_t sequences_at[ZGC_GENERATIONS];
	uint64_t phases_at[ZGC_GENERATIONS];
	uint64_t pause_at;

	/* Offsets and sizes */
	bool has_range_sizes; /* a ZVirtualMemory holds its size, and not its end */
	int page_range_offset;
	int use_count_offset;
	int entries_offset; /* from a ZForwarding; in JDK 11, of a page's pointer to them */
	int small_shift;
};

/* Offsets into the heap. */
struct zgc_page {
	uint64_t start;
	uint64_t end;
	uint64_t top;
	uint32_t sequence; /* of its generation, when it was allocated or last aged */
	uint8_t generation;
	bool is_eden; /* or of a heap without generations */
};

struct zgc_forwarding {
	uint64_t start;
	uint64_t end;
	uint64_t entries; /* their address */
	uint64_t slots;
	int shift;
	bool is_done; /* every live object of the page has its entry */
	/* JDK 11 reuses a page along with its table: then it is done if this is the current one. */
	uint32_t page_sequence;
};

/* Needs no symbol. Where it sets `missing`, only `pointers` may be used. */
void zgc_heap_find(struct zgc_heap *heap, const struct jvm *jvm);

/* One system call. False if it cannot be read, or a pause is changing it. */
bool zgc_heap_state(const struct zgc_heap *heap, struct memory *memory, struct zgc_state *state);

/* How much of the start of a ZPage zgc_heap_parse_page() needs. */
#define ZGC_PAGE_WORDS 15

/* False unless it is a page in use. */
bool zgc_heap_parse_page(const struct zgc_heap *heap, const uint64_t words[ZGC_PAGE_WORDS],
			 struct zgc_page *page);

/* These two take what one of the tables holds for a granule, and give 0 for none. */
uint64_t zgc_heap_page_address(uint64_t slot);
uint64_t zgc_heap_forwarding_address(const struct zgc_heap *heap, uint64_t slot);

bool zgc_heap_read_forwarding(const struct zgc_heap *heap, struct memory *memory, uint64_t address,
			      struct zgc_forwarding *forwarding);

/* The offset to which an object has been relocated, or else its own. It asks the JVM. */
uint64_t zgc_heap_forward(const struct zgc_heap *heap, uint64_t offset, uint64_t colour);

/* From a JavaThread's stack watermark. False if it has none that can be read. */
bool zgc_heap_stack_colours(const struct zgc_heap *heap, uint64_t thread,
			    struct stack_colours *colours);
