/* SPDX-License-Identifier: MIT */
/*
 * Finds frames from the stack alone, where the registers are not known or the walk has failed.
 * Frames that have returned leave their words behind, so the innermost ones may be stale.
 */
#pragma once

#include "user/unwind/unwind.h"

/* How many bytes below its base a stack has held Java frames, up to `size`. */
int64_t stack_search_depth(const struct unwinder *unwinder, uint64_t base, int64_t size);

/*
 * Appends the longest chain of frames above `sp` that leads to the thread's first, all approximate.
 * Returns false without memory.
 */
bool stack_search_frames(struct unwinder *unwinder, const struct jgc_stack *stack, uint64_t sp,
			 struct physical_frames *frames);
