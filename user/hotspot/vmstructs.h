/* SPDX-License-Identifier: MIT */
/*
 * vmStructs: the table in which HotSpot describes its own C++ classes. A name is "Class::field",
 * or several of them joined by '|' where JDKs differ; the first that exists is used.
 */
#pragma once

#include "user/hotspot/symbols.h"

struct structs_entry;

struct structs {
	const struct process *process;
	struct structs_entry *entries;
	int count;
	int packing_bias; /* of its packed numbers, which the tables do not tell */
};

int structs_read(struct structs *structs, const struct process *process,
		 const struct symbols *symbols);
void structs_free(struct structs *structs);

/* A field's offset, a static field's address, a class's size or a constant's 32 bits. Or UNKNOWN.
 */
int64_t structs_find(const struct structs *structs, const char *names);

/* These take and give 0 for "missing", so that a chain of them needs one check, at its end. */
uint64_t structs_static(const struct structs *structs, const char *names);
uint64_t structs_member(const struct structs *structs, uint64_t object, const char *names);
uint64_t structs_follow(const struct structs *structs, uint64_t object, const char *names);
uint64_t structs_follow_static(const struct structs *structs, const char *names);

/* The pointers in a GrowableArray. Returns how many; 0 if they do not fit. */
int structs_list(const struct structs *structs, uint64_t list, uint64_t *items, int room);
