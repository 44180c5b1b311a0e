/* SPDX-License-Identifier: MIT */
/* What a JVM's memory tells of a sampled block. Nothing is paged in for it. */
#pragma once

#include "user/collect/malloc_blocks.h"
#include "user/linux/pagemap.h"

/*
 * Whether glibc's chunk headers show that it has been freed. One in a tcache or a fastbin looks
 * allocated, as does one whose place has been taken by another of its size.
 */
bool malloc_checks_is_freed(struct memory *memory, const struct pagemap *pages,
			    const struct malloc_block *block);

/* The share of a mapping that is resident, from a sample of its pages if it is large. */
double malloc_checks_resident_share(const struct pagemap *pages, const struct malloc_block *block);
