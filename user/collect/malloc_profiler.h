/* SPDX-License-Identifier: MIT */
/*
 * The stacks that allocate native memory that stays. malloc_probes.c reports calls of malloc, mmap
 * and their kin, and malloc_blocks.c follows the blocks that they return.
 */
#pragma once

#include "user/probe/program.h"

struct malloc_profiler;

int malloc_profiler_open(struct malloc_profiler **opened, struct jvm *jvm,
			 enum attach_method attach_method, struct sink sink, struct fault *fault);

/* Readable when it is time to pump. A stack that waits for half a second loses its Java frames. */
int malloc_profiler_fd(const struct malloc_profiler *profiler);
void malloc_profiler_pump(struct malloc_profiler *profiler);

/* The first and the last reading of the run correct the sampled bytes. */
void malloc_profiler_take_reading(struct malloc_profiler *profiler,
				  const struct memory_parts *memory);

/*
 * Sends a tree of PROFILE_NATIVE for each of PART_MALLOC_USED, PART_FILES and PART_OTHER. A root is
 * named after its thread only where the stack has no Java frame. With a NULL `sampling`, it sends
 * nothing.
 */
void malloc_profiler_close(struct malloc_profiler *profiler, struct malloc_sampling *sampling);
