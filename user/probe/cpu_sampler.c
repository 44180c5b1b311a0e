// SPDX-License-Identifier: MIT
#include "user/probe/cpu_sampler.h"

#include <string.h>
#include <unistd.h>

#include "cpu_sampler.skel.h"
#include "user/probe/thread_map.h"
#include "user/unwind/unwind.h"
#include "user/util/system.h"

#define DRAIN_BUDGET_NS (10 * MILLISECOND)
#define FIRST_COST_NS (50 * MICROSECOND)

static int on_event(void *context, void *data, size_t size)
{
	struct cpu_sampler *sampler = context;
	const struct jgc_stack *stack = data;
	int64_t weight = 0;

	(void)size;
	for (__u64 i = 0; i < stack->head.weight; i++)
		weight += jgc_thin(&sampler->thinning, sampler->stride, nrand48(sampler->seed));
	if (unwind_is_stale(stack)) {
		sampler->stale += weight;
	} else if (weight) {
		sampler->take(sampler->context, stack, weight);
		sampler->taken++;
	}
	sampler->received += (int64_t)stack->head.weight;
	return sampler->received < sampler->sent ? 0 : -EAGAIN;
}

int cpu_sampler_open(struct cpu_sampler *sampler, const struct jvm *jvm, const struct tasks *tasks,
		     struct fault *fault)
{
	struct jgc_sampler_config config = { unwind_thread_offsets(jvm) };
	struct program_options options = {
		cpu_sampler_bpf__elf_bytes,	  ATTACH_PERF, on_event, sampler, "threads",
		(int)tasks->count + SPARE_THREADS
	};
	struct jgc_pid_namespace namespace;

	config.stack.with_natives = sampler->with_natives;
	sampler->cost_ns = FIRST_COST_NS;
	allow_many_fds();

	int error = program_load(&sampler->program, options, fault);

	if (error)
		return error;
	error = program_pid_namespace(jvm, &namespace);
	if (error)
		return fail(fault, -error, "cannot sample JVM %d: %s", jvm->process.pid,
			    strerror(-error));
	config.namespace_device = namespace.device;
	config.namespace_inode = namespace.inode;
	thread_map_replace(&sampler->program, tasks);
	return program_write_config(&sampler->program, &config, fault);
}

void cpu_sampler_detach(struct cpu_sampler *sampler)
{
	while (sampler->clocks.count)
		close(sampler->clocks.items[--sampler->clocks.count]);
}

void cpu_sampler_close(struct cpu_sampler *sampler)
{
	cpu_sampler_detach(sampler);
	free(sampler->clocks.items);
	program_close(&sampler->program);
}

int cpu_sampler_attach(struct cpu_sampler *sampler, const struct task *task, int64_t period_ns,
		       bool inherit, struct fault *fault)
{
	struct perf_event_attr attributes = {
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_CPU_CLOCK,
		.sample_period = period_ns,
		.inherit = inherit,
		.inherit_thread = inherit,
	};

	if (!ARRAY_RESERVE(&sampler->clocks, sampler->clocks.count + 1))
		return fail(fault, ENOMEM, "out of memory");

	int clock = program_attach_perf_event(&sampler->program, attributes, task->tid);

	if (clock >= 0)
		sampler->clocks.items[sampler->clocks.count++] = clock;
	else if (clock != -ESRCH)
		return fail(fault, -clock, "cannot sample thread %d: %s%s", task->tid,
			    strerror(-clock),
			    clock == -EACCES || clock == -EPERM ? "; run as root (sudo)" : "");
	return 0;
}

static void consume(struct cpu_sampler *sampler)
{
	int64_t began_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
	int64_t affordable = max64(DRAIN_BUDGET_NS / sampler->cost_ns, 1);

	sampler->stride = round_up(sampler->sent - sampler->received, affordable) / affordable;
	sampler->taken = 0;
	ring_buffer__consume(sampler->program.ring);
	if (!sampler->taken)
		return;

	int64_t cost_ns = (clock_ns(CLOCK_THREAD_CPUTIME_ID) - began_ns) / sampler->taken;

	/* It doubles at most, since one slow drain may only have read a library's symbols. */
	sampler->cost_ns = max64(min64(cost_ns, 2 * sampler->cost_ns), MICROSECOND);
}

int64_t cpu_sampler_drain(struct cpu_sampler *sampler)
{
	struct jgc_sampler_config config = { 0 };

	program_read_config(&sampler->program, &config);
	sampler->sent = (int64_t)config.sent;
	if (sampler->sent > sampler->received)
		consume(sampler);
	return (int64_t)config.lost + sampler->stale;
}
