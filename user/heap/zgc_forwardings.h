/* SPDX-License-Identifier: MIT */
/* A copy of ZGC's forwarding tables, in nine bytes for each object that was relocated. */
#pragma once

#include "user/heap/zgc_heap.h"

struct zgc_table;

/* Start one zeroed. */
struct zgc_forwardings {
	struct zgc_state state; /* in which they apply */
	struct zgc_tables {
		struct zgc_table **by_granule;
		struct zgc_table *list;
	} generations[ZGC_GENERATIONS];
};

/* -EFAULT: its entries cannot be read. -EINVAL: it overlaps another, or no page has such entries.
 */
int zgc_forwardings_add(struct zgc_forwardings *copy, const struct zgc_heap *heap, int generation,
			const struct zgc_forwarding *forwarding);
void zgc_forwardings_clear(struct zgc_forwardings *copy, int generation);

/* Whether that generation's relocation set has the page at this offset. */
bool zgc_forwardings_cover(const struct zgc_forwardings *copy, int generation, uint64_t offset);

/* As zgc_heap_forward(), but it reads nothing from the JVM. */
uint64_t zgc_forwardings_forward(const struct zgc_forwardings *copy,
				 const struct zgc_pointers *pointers, uint64_t offset,
				 uint64_t colour);
