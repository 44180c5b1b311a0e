/* SPDX-License-Identifier: MIT */
/* Where compiled code keeps references at each safepoint: its OopMaps, and its debug information.
 */
#pragma once

#include "user/hotspot/code_cache.h"

enum oop_kind {
	OOP_WIDE,
	OOP_NARROW,
	OOP_SAVED_REGISTER, /* a caller's register, whatever it holds */
	OOP_OTHER,	    /* such as a derived pointer, whose base has an entry too */
};

/* A register by its VMReg number, or an offset in bytes from the frame's sp. */
struct location {
	int32_t number;
	bool is_register;
};

struct oop_entry {
	enum oop_kind kind;
	struct location location;
	int32_t saved; /* which register */
};

/* What is left to read of one map. */
struct oop_map {
	int64_t pc_offset;
	int64_t count;
	struct unsigned5 stream;
};

/* Of one blob, in rising order. */
struct oop_maps {
	size_t count;
	struct oop_map maps[];
};

/* How this JVM encodes an entry. */
struct oop_format {
	int type_bits;
	int64_t types[OOP_OTHER];
	int64_t derived_type;
	int64_t first_stack_slot;
};

void oop_format_read(struct oop_format *format, const struct vmstructs *vmstructs);

/* One block of `bytes` to free(); NULL if the blob has none, or they cannot be read. */
struct oop_maps *oop_maps_read(const struct vmstructs *vmstructs, const struct blob *blob,
			       size_t *bytes);

/* The map at exactly that offset in the code, or NULL. */
const struct oop_map *oop_maps_find(const struct oop_maps *maps, int64_t pc_offset);

bool oop_map_next(const struct oop_format *format, struct oop_map *map, struct oop_entry *entry);

/* Calls `visit` with the location of each local, operand and monitor's object of a scope. */
void oop_maps_visit_scope(const struct blob *blob, int64_t scope,
			  void (*visit)(void *context, struct location location), void *context);
