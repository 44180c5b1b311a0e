/* SPDX-License-Identifier: MIT */
/* Adds one Java thread to the roots, from its frames and a copy of its stack. */
#pragma once

#include "user/threads/threads.h"
#include "user/tracer/root_scan.h"

struct frame_note {
	struct frame_map *map;
	uint32_t first_frame; /* in the roots */
};

/* Set the first five, and the rest to zero. */
struct stack_roots {
	struct root_scan scan; /* without its callback */
	struct threads *threads;
	struct roots *roots;
	int64_t round; /* in each, a piece of code is made a root once */
	struct physical_frames frames;
	ARRAY(struct frame_note) notes; /* by physical frame */
	bool lacks_memory;
};

/* `scan.stack` and `frames` are those of this thread. */
void stack_roots_add(struct stack_roots *adder, const struct thread *thread);

void stack_roots_free(struct stack_roots *adder);
