/* SPDX-License-Identifier: MIT */
/* The native frames on top of a copied stack, by .eh_frame or else by frame pointers. */
#pragma once

#include "user/hotspot/processor.h"
#include "user/unwind/native_symbols.h"

#define MOST_NATIVE_FRAMES 512

enum native_end {
	NATIVES_NOT_COPIED,
	NATIVES_CUT_SHORT,
	NATIVES_OUTERMOST, /* the thread has no other frames */
	NATIVES_CALLED_BY_JAVA,
};

struct native_frames {
	enum native_end end;
	struct jgc_frame caller; /* of NATIVES_CALLED_BY_JAVA: a frame in the code cache */
	int count;
	uint64_t pcs[MOST_NATIVE_FRAMES]; /* innermost first, each inside its function */
};

struct native_walker {
	struct native_symbols *natives;
	const struct process *process;
	const struct code_cache *code;
	const struct frame_ops *ops;
};

void native_frames_walk(struct native_walker walker, const struct jgc_stack *stack,
			struct native_frames *frames);
