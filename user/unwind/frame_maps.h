/* SPDX-License-Identifier: MIT */
/* For each place that a frame can be at: its Java methods, and its slots that hold references. */
#pragma once

#include "user/hotspot/oop_maps.h"
#include "user/unwind/unwind.h"

enum slot_place {
	/* Of compiled code and stubs */
	IN_FRAME, /* `number` bytes above its sp */
	IN_REGISTER,
	SAVED_REGISTER, /* as IN_FRAME, but it holds the caller's register `saved` */
	/* Of the interpreter */
	IN_LOCAL,
	IN_OPERAND,
	IN_ARGUMENT, /* an operand that belongs to the callee once that has a frame */
};

struct frame_slot {
	int32_t number;
	int32_t saved;
	uint16_t scope; /* the outermost that holds it, if debug information tells; else 0 */
	uint8_t place;
	bool is_narrow;
};

struct frame_scope {
	const struct java_method *method;
	int64_t line;
};

/*
 * For compiled code that is at no safepoint, the slots are those of all its safepoints, and only
 * tell which scope a reference there would belong to.
 */
struct frame_map {
	UT_hash_handle hh;
	struct frame_key {
		const void *code; /* a blob or a java_method */
		int32_t offset;
		int32_t is_approximate;
	} key;
	bool is_precise;
	int64_t visited;	    /* the user's */
	struct frame_scope *scopes; /* innermost first */
	size_t scope_count;
	struct frame_slot *slots; /* those of outer scopes first */
	size_t slot_count;
};

struct code_entry;

struct frame_maps {
	struct unwinder *unwinder;
	struct oop_format format;
	struct frame_map *table;
	struct code_entry *code; /* each blob's OopMaps, and each method's type flow */
	int64_t bytes;
	int64_t learned_ns; /* the unwinder's, whose caches these point into */
};

void frame_maps_init(struct frame_maps *maps, struct unwinder *unwinder);
void frame_maps_forget(struct frame_maps *maps);

/* In place of unwinder_refresh(), before the stacks are copied. Earlier maps are gone afterwards.
 */
void frame_maps_refresh(struct frame_maps *maps);

/* NULL for an entry frame, and for a new place when the cache is full. */
struct frame_map *frame_maps_find(struct frame_maps *maps, const struct physical_frame *frame);
