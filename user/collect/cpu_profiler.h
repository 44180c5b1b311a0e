/* SPDX-License-Identifier: MIT */
/* A CPU profile of one JVM, sent as a tree of calls at each interval. */
#pragma once

#include "user/hotspot/jvm.h"

#define PROFILE_HERTZ 99

struct profiler;

/* `tid` is 0 for all threads. */
int profiler_open(struct profiler **opened, struct jvm *jvm, int64_t tid, int64_t hertz,
		  struct sink sink, struct fault *fault);

/* Readable when it is time to pump. */
int profiler_fd(const struct profiler *profiler);
void profiler_pump(struct profiler *profiler);

/* Sends the rest. */
void profiler_close(struct profiler *profiler);
