/* SPDX-License-Identifier: MIT */
/* The child process that looks at one JVM's young gen, and its messages. */
#pragma once

#include "model/events/lookahead.h"
#include "user/util/fault.h"

/* Its command line is this word, the JVM's pid, and the bytes of memory that it may use. */
#define LOOK_WORKER_COMMAND "lookahead-worker"

struct look_order {
	int64_t budget_ns; /* of CPU time, for the trace; naming the holder may add half of it */
	int64_t notable;   /* from this many live bytes, the holder is named */
};

/* The first says that the JVM has been opened. Each later one answers an order. */
struct look_reply {
	int error;	 /* -EAGAIN: a collection came first. After any other, the child ends. */
	bool is_interim; /* the same look follows with its holder */
	int64_t cpu_ns;	 /* of the child so far */
	struct lookahead look;
	struct fault fault;
};

/* The child's main(). `operands` follow the command, and end with NULL. */
int look_worker_run(char *const *operands, struct fault *fault);
