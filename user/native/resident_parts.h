/* SPDX-License-Identifier: MIT */
/* Splits a live JVM's resident memory into its parts, by address range. */
#pragma once

#include "user/heap/resident.h"
#include "user/native/gc_tables.h"
#include "user/native/malloc_reader.h"

/* Start it zeroed, and keep it between readings of one JVM. */
struct resident_parts {
	struct resident resident;
	int64_t private_huge; /* resident hugetlbfs pages beside a heap in shared memory */
	struct gc_tables tables;
	struct malloc_reader malloc;
};

/*
 * Sets `resident`, `parts`, `stacks_reserved`, `malloc` and `remark`, which must be unknown, and
 * needs `heap_committed`. Unless `is_whole`, large parts are sampled, and malloc's is not split.
 */
void resident_parts_measure(struct resident_parts *state, struct jvm *jvm, bool is_whole,
			    struct memory_parts *memory);

/* Between measurements: the total's change is taken for the heap's, as far as that is committed. */
void resident_parts_update(struct resident_parts *state, const struct jvm *jvm,
			   const struct process_status *status, struct memory_parts *memory);

void resident_parts_free(struct resident_parts *state);
