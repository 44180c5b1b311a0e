/* SPDX-License-Identifier: MIT */
/* Copies of threads' registers and stacks, from a running JVM or a core file, with no safepoint. */
#pragma once

#include "user/probe/cpu_sampler.h"

/* Keeps the BPF program loaded between reads. Start it zeroed, and cpu_sampler_close() `cpu`. */
struct stack_sampler {
	struct cpu_sampler cpu;
	bool was_opened;
	int error; /* of that */
	int64_t uses;
	struct fault fault;
};

struct stack_request {
	const struct threads *threads; /* refreshed */
	const struct task *only;       /* NULL: every Java thread */
	/* The most to copy of each stack. A sample of a running thread has JGC_STACK_BYTES at most.
	 */
	int64_t most_bytes;
	int64_t timeout_ns; /* for running threads; 0: one pass, without sampling */
	/*
	 * Returns whether the copy will do. If not, a running JVM's thread is copied again until
	 * the timeout. It is never called for a thread whose stack cannot be read.
	 */
	bool (*take)(void *context, const struct task *task, const struct jgc_stack *stack);
	void (*next_pass)(void *context); /* before each pass but the first; or NULL */
	void *context;
	struct stack_sampler *sampler; /* NULL: one is loaded for this read, if any thread runs */
	/* Without `only`, it picks the Java threads to read, by their index; or NULL. */
	bool (*wants)(const void *context, size_t task);
	bool with_natives; /* as in struct jgc_stack_plan */
};

/* Returns how many threads have no copy that will do, or -ENOMEM. The fault: why none was sampled.
 */
int64_t thread_stacks_read(const struct stack_request *request, struct fault *unsampled);
