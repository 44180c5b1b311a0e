/* SPDX-License-Identifier: MIT */
/* The monitor that a thread is blocked on, its owner, and the mounted virtual thread. */
#pragma once

#include "model/events/trace.h"
#include "user/threads/threads.h"

/* Fills in the trace's monitor, its owner and the virtual thread, where there are any. */
void monitors_describe(struct threads *threads, const struct thread *thread, struct trace *trace);
