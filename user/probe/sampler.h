/* SPDX-License-Identifier: MIT */
/* Samples of running threads, taken on their own CPU clocks. */
#pragma once

#include "bpf/stack.h"
#include "user/jvm/threads.h"
#include "user/probe/program.h"

/* Set the first two, and the rest to zero. */
struct sampler {
	void (*take)(void *context, const struct jgc_stack *stack);
	void *context;
	const struct jvm *jvm;
	struct program program;
	struct ring_buffer *ring;
	int *clocks;
	size_t clock_count;
};

/* For about so many threads. Close it even when this fails. */
int sampler_open(struct sampler *sampler, const struct jvm *jvm, size_t threads,
		 struct fault *fault);
void sampler_close(struct sampler *sampler);

/* With `and_new`, the threads that it starts are sampled too. One that has ended is no error. */
int sampler_follow(struct sampler *sampler, const struct task *task, int64_t period_ns,
		   bool and_new, struct fault *fault);

/* Tells the program which JavaThread each thread is. */
void sampler_introduce(struct sampler *sampler, const struct tasks *tasks);

/* Returns how many samples have been lost so far. */
int64_t sampler_drain(struct sampler *sampler);
