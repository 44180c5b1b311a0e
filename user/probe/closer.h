/* SPDX-License-Identifier: MIT */
/*
 * Closing BPF links without waiting. To remove a perf uprobe, the kernel waits for several RCU
 * grace periods under one lock for the whole host, which attaching needs too.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Closes the link now, unless this thread has called closer_defer(). */
void closer_close(int link);

/* From now on, a background thread closes this thread's links, one at a time. */
void closer_defer(void);

/* Pauses the background thread for a moment, so that attaching gets the lock. */
void closer_yield(void);

/*
 * Call before exiting. Waits for the background thread until that time on CLOCK_MONOTONIC. If any
 * link is left, or `others_remain` in use, a child process keeps them until this one has exited.
 */
void closer_finish(int64_t deadline_ns, bool others_remain);
