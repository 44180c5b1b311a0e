/* SPDX-License-Identifier: MIT */
/*
 * A hardware watchpoint on one thread's TLAB top, which reports its next few allocations with their
 * stacks. The kernel disables it after those, whatever becomes of jgctop.
 */
#pragma once

#include "bpf/watchpoint.h"
#include "user/probe/alloc_probes.h"

#define WATCHPOINT_HITS 256
/* A hit costs the thread some 13 µs in a virtual machine. */
#define WATCHPOINT_HITS_PER_SECOND 128

/* Set the first two, and the rest to zero. */
struct watchpoint {
	void (*take)(void *context, const struct jgc_watch_event *event);
	void *context;
	const struct alloc_probes *probes;
	struct program program;
	int event;	 /* its descriptor, or -1 */
	int64_t paid_ns; /* the time by which the rate limit allows all hits so far */
};

/* Close it even when this fails. */
int watchpoint_open(struct watchpoint *watchpoint, const struct alloc_probes *probes,
		    struct fault *fault);
void watchpoint_close(struct watchpoint *watchpoint);

/* Whether the rate limit allows another run of hits. */
bool watchpoint_has_credit(const struct watchpoint *watchpoint);

/* `thread` is the JavaThread. Fails if it has ended, or no debug register is free. */
bool watchpoint_set(struct watchpoint *watchpoint, pid_t tid, uint64_t thread);
void watchpoint_clear(struct watchpoint *watchpoint);

/* Events past the CPU budget are dropped, which leaves a gap in `allocated`. */
void watchpoint_drain(struct watchpoint *watchpoint);
