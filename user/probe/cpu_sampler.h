/* SPDX-License-Identifier: MIT */
/* Samples of running threads, taken on their own CPU clocks. */
#pragma once

#include "bpf/stack.h"
#include "user/hotspot/threads.h"
#include "user/probe/program.h"

/* Set the first two, and the rest to zero. */
struct cpu_sampler {
	/* `weight` is how many samples this one stands for. */
	void (*take)(void *context, const struct jgc_stack *stack, int64_t weight);
	void *context;
	const struct jvm *jvm;
	struct program program;
	struct ring_buffer *ring;
	int *clocks;
	size_t clock_count;
	struct jgc_thinning thinning;
	unsigned short seed[3];
	int64_t cost_ns; /* the CPU time that `take` needs for one sample */
	/* Sums of weights */
	int64_t received;
	int64_t stale;
	/* Of the current drain */
	int64_t sent;
	int64_t stride;
	int64_t taken;
};

/* For about so many threads. Close it even when this fails. */
int cpu_sampler_open(struct cpu_sampler *sampler, const struct jvm *jvm, size_t threads,
		     struct fault *fault);
void cpu_sampler_close(struct cpu_sampler *sampler);

/* With `and_new`, the threads that it starts are sampled too. One that has ended is no error. */
int cpu_sampler_attach(struct cpu_sampler *sampler, const struct task *task, int64_t period_ns,
		       bool inherit, struct fault *fault);

/* Tells the program which JavaThread each thread is. */
void cpu_sampler_set_threads(struct cpu_sampler *sampler, const struct tasks *tasks);

/*
 * Hands out the samples that are waiting, and no later ones. If they would take over 10 ms of CPU
 * time, a random part stands for all. Returns how many samples have been lost so far.
 */
int64_t cpu_sampler_drain(struct cpu_sampler *sampler);
