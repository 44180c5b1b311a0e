/* SPDX-License-Identifier: MIT */
/*
 * A process's address space, and the part of memory that each range belongs to. The kernel merges
 * neighbouring mappings, so a claim may split one.
 */
#pragma once

#include "model/array.h"
#include "model/events/memory_parts.h"
#include "user/linux/mappings.h"
#include "user/native/range_list.h"

enum span_kind {
	SPAN_RESERVED,	/* anonymous, without access */
	SPAN_WRITABLE,	/* anonymous */
	SPAN_READ_ONLY, /* anonymous */
	SPAN_FILE,	/* a private mapping that may hold copies of the file's pages */
	SPAN_SHARED,
};

/* A mapping, or a piece of one. */
struct span {
	uint64_t start;
	uint64_t end;
	enum span_kind kind;
	enum memory_part part; /* PART_OTHER or PART_FILES until it is claimed */
};

/* Start it zeroed, but for the page size. */
struct span_map {
	int64_t page_bytes;
	ARRAY(struct span) spans; /* in order */
	struct range_list claims;
	struct range_list huge; /* the private mappings of hugetlbfs pages */
	bool has_failed;	/* memory ran out */
};

/* A callback for mappings_each_vma(). */
bool span_map_add(void *context, const struct vma *vma);
void span_map_free(struct span_map *map);

/* Notes the pages that a range touches, for the next span_map_assign(). Ranges may overlap. */
void span_map_claim(struct span_map *map, uint64_t start, uint64_t end);

/* Gives to a part what was claimed since the last call, unless another part has it already. */
void span_map_assign(struct span_map *map, enum memory_part part);

/* NULL if there is none. Valid until the next span_map_assign(). */
const struct span *span_map_find(const struct span_map *map, uint64_t address);

/* Whether all of a range is mapped, anonymous and unclaimed. */
bool span_map_is_unclaimed(const struct span_map *map, uint64_t start, uint64_t end);

/* Whether it can hold resident pages that the kernel counts as anonymous. */
static inline bool span_is_private(const struct span *span)
{
	return span->kind != SPAN_RESERVED && span->kind != SPAN_SHARED;
}

static inline bool span_is_unclaimed_data(const struct span *span)
{
	return span && span->kind == SPAN_WRITABLE && span->part == PART_OTHER;
}
