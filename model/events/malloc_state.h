/* SPDX-License-Identifier: MIT */
/* What a JVM's native allocator holds. Sizes are bytes, or UNKNOWN. */
#pragma once

#include <stddef.h>

#include "model/number.h"

/* Recordings store these numbers. */
enum allocator {
	ALLOCATOR_UNKNOWN,
	ALLOCATOR_GLIBC,
	ALLOCATOR_JEMALLOC,
	ALLOCATOR_TCMALLOC,
	ALLOCATOR_MIMALLOC,
	ALLOCATOR_MUSL,
	ALLOCATOR_COUNT,
};

/* Of any allocator but glibc's, only the name is known. */
struct malloc_state {
	enum allocator allocator;
	int64_t arenas;
	int64_t arena_limit; /* MALLOC_ARENA_MAX; UNKNOWN if it is not set */
	int64_t mmapped;     /* chunks with a mapping of their own, resident or not */

	/* The rest takes a walk of the free lists. What a thread's tcache holds counts as in use.
	 */
	int64_t used;	   /* resident */
	int64_t free;	   /* resident */
	int64_t allocated; /* resident or not, with `mmapped` */
	int64_t retained;  /* free, resident or not */
	int64_t trimmable; /* of `free`: what malloc_trim() would give back */
	/* Of `free`: the most that MALLOC_ARENA_MAX=FEW_ARENAS could save. Overlaps `trimmable`. */
	int64_t in_extra_arenas;
	bool is_estimate; /* a list kept changing, was partly in swap, or was sampled */
};

#define FEW_ARENAS 2

static inline struct malloc_state malloc_state_unknown(void)
{
	return (struct malloc_state){
		.arenas = UNKNOWN,
		.arena_limit = UNKNOWN,
		.mmapped = UNKNOWN,
		.used = UNKNOWN,
		.free = UNKNOWN,
		.allocated = UNKNOWN,
		.retained = UNKNOWN,
		.trimmable = UNKNOWN,
		.in_extra_arenas = UNKNOWN,
	};
}

/* NULL if it is not known. */
static inline const char *allocator_name(enum allocator allocator)
{
	static const char *const names[ALLOCATOR_COUNT] = {
		[ALLOCATOR_GLIBC] = "glibc",	   [ALLOCATOR_JEMALLOC] = "jemalloc",
		[ALLOCATOR_TCMALLOC] = "tcmalloc", [ALLOCATOR_MIMALLOC] = "mimalloc",
		[ALLOCATOR_MUSL] = "musl",
	};

	return (unsigned int)allocator < ALLOCATOR_COUNT ? names[allocator] : NULL;
}
