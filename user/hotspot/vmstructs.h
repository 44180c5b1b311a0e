/* SPDX-License-Identifier: MIT */
/*
 * vmStructs: the table in which HotSpot describes its own C++ classes. A name is "Class::field",
 * or several of them joined by '|' where JDKs differ; the first that exists is used.
 */
#pragma once

#include "user/hotspot/symbols.h"

struct vmstructs_entry;

struct vmstructs {
	struct memory *memory;
	struct vmstructs_entry *entries;
	uint32_t slots; /* of `entries`, a hash table */
	int count;
	int unsigned5_bias; /* see struct unsigned5; set from the JDK release */
};

int vmstructs_read(struct vmstructs *vmstructs, struct memory *memory,
		   const struct symbols *symbols);
void vmstructs_free(struct vmstructs *vmstructs);

/* A field's offset, a static's address, a class's size or a constant's 32 bits; or UNKNOWN. */
int64_t vmstructs_find(const struct vmstructs *vmstructs, const char *names);

/* These take and give 0 for "missing", so that a chain of them needs one check, at its end. */
uint64_t vmstructs_member(const struct vmstructs *vmstructs, uint64_t object, const char *names);
uint64_t vmstructs_follow(const struct vmstructs *vmstructs, uint64_t object, const char *names);
uint64_t vmstructs_follow_static(const struct vmstructs *vmstructs, const char *names);

/* The CollectedHeap. */
uint64_t vmstructs_heap(const struct vmstructs *vmstructs);

/* An unsigned field of `size` bytes, or UNKNOWN. */
int64_t vmstructs_number(const struct vmstructs *vmstructs, uint64_t object, const char *names,
			 size_t size);
int64_t vmstructs_static_number(const struct vmstructs *vmstructs, const char *names, size_t size);

/* The pointers in a GrowableArray. Returns how many; 0 if they do not fit. */
int vmstructs_list(const struct vmstructs *vmstructs, uint64_t list, uint64_t *items, int room);
