/* SPDX-License-Identifier: MIT */
/* The stacks that start threads that stay alive, and that define classes that stay reachable. */
#pragma once

#include "user/probe/program.h"

struct creation_profiler;

/* Sentences on what was not seen, or only estimated; usually empty. */
struct creation_remark {
	char text[1024];
};

/* The JVM must be at DEPTH_SYMBOLS. */
int creation_profiler_open(struct creation_profiler **opened, struct jvm *jvm,
			   enum attach_method attach_method, struct sink sink, struct fault *fault);

/* Readable when it is time to pump. A stack that waits for half a second loses its Java frames. */
int creation_profiler_fd(const struct creation_profiler *profiler);
void creation_profiler_pump(struct creation_profiler *profiler);

/*
 * Sends a tree of PROFILE_NATIVE for each of PART_STACKS and PART_METASPACE; with a NULL `remark`,
 * nothing. Call it last: it may trace the heap, and lower this process's priority for good.
 */
void creation_profiler_close(struct creation_profiler *profiler, struct creation_remark *remark);
