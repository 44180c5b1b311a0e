/* SPDX-License-Identifier: MIT */
/* Samples of running threads, taken on their own CPU clocks. */
#pragma once

#include "bpf/stack.h"
#include "model/array.h"
#include "user/probe/program.h"
#include "user/threads/threads.h"

/* Set the first two or three, and the rest to zero. */
struct cpu_sampler {
	/* `weight` is how many samples this one stands for. */
	void (*take)(void *context, const struct jgc_stack *stack, int64_t weight);
	void *context;
	bool with_natives; /* as in struct jgc_stack_plan */
	struct program program;
	ARRAY(int) clocks; /* perf events */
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

/* Close it even when this fails. */
int cpu_sampler_open(struct cpu_sampler *sampler, const struct jvm *jvm, const struct tasks *tasks,
		     struct fault *fault);
void cpu_sampler_close(struct cpu_sampler *sampler);

/* With `inherit`, the threads that it starts are sampled too. One that has ended is no error. */
int cpu_sampler_attach(struct cpu_sampler *sampler, const struct task *task, int64_t period_ns,
		       bool inherit, struct fault *fault);

/* Stops all sampling. Samples that were taken still wait to be drained. */
void cpu_sampler_detach(struct cpu_sampler *sampler);

/*
 * Passes the waiting samples to `take`. If that would need over 10 ms of CPU time, it passes a
 * random subset with larger weights. Returns how many samples have been lost so far.
 */
int64_t cpu_sampler_drain(struct cpu_sampler *sampler);
