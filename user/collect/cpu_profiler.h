/* SPDX-License-Identifier: MIT */
/* A CPU profile of one JVM, sent as a tree of calls at each interval. */
#pragma once

#include "user/hotspot/jvm.h"

#define PROFILE_HERTZ 99

struct cpu_profiler;

/* `tid` is 0 for all threads. */
int cpu_profiler_open(struct cpu_profiler **opened, struct jvm *jvm, int64_t tid, int64_t hertz,
		      struct sink sink, struct fault *fault);

/* Readable when it is time to pump. */
int cpu_profiler_fd(const struct cpu_profiler *profiler);
void cpu_profiler_pump(struct cpu_profiler *profiler);

/* Sends the rest. */
void cpu_profiler_close(struct cpu_profiler *profiler);
