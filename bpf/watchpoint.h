/* SPDX-License-Identifier: MIT */
/* What the watchpoint on a thread's TLAB top and user space share. */
#pragma once

#include "bpf/stack.h"

struct jgc_watch_config {
	struct jgc_stack_plan stack;
	__u64 thread;
	/* Addresses */
	__u64 allocated;
	__u64 tlab_start;
	__u64 tlab_top;
	__u64 collections_at;
	/* Kept by the program */
	__u64 hits;
	__u64 top;
	__u64 object;
};

/* One allocation. A struct jgc_stack follows. */
struct jgc_watch_event {
	__u64 bytes;
	__u64 allocated; /* by its thread so far, this object included */
	__u64 collections;
	/* Of the previous object: this one's header has not been written yet. */
	__u64 previous_header[2];
};
