// SPDX-License-Identifier: MIT
#include "user/probe/cpu_sampler.h"

#include <bpf/bpf.h>
#include <linux/perf_event.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "sampler.skel.h"
#include "user/unwind/unwind.h"
#include "user/util/system.h"

#define SPARE_THREADS 16384
#define KERNEL_MINOR_BITS 20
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

int cpu_sampler_open(struct cpu_sampler *sampler, const struct jvm *jvm, size_t threads,
		     struct fault *fault)
{
	struct jgc_sampler_plan config = { unwind_plan(jvm) };
	size_t size;
	const void *bytes = sampler_bpf__elf_bytes(&size);
	struct stat pid_namespace;
	__u32 zero = 0;

	sampler->jvm = jvm;
	sampler->cost_ns = FIRST_COST_NS;
	allow_many_fds();

	int error = program_load(&sampler->program, bytes, size, ATTACH_PERF, "threads",
				 (int)threads + SPARE_THREADS, fault);

	if (error)
		return error;
	if (fstatat(jvm->process.directory, "ns/pid", &pid_namespace, 0))
		return fail(fault, errno, "cannot sample JVM %d: %s", jvm->process.pid,
			    strerror(errno));
	config.namespace_device = (__u64)major(pid_namespace.st_dev) << KERNEL_MINOR_BITS |
				  minor(pid_namespace.st_dev);
	config.namespace_inode = pid_namespace.st_ino;
	sampler->ring =
		ring_buffer__new(program_map(&sampler->program, "ring"), on_event, sampler, NULL);
	if (!sampler->ring ||
	    bpf_map_update_elem(program_map(&sampler->program, "plans"), &zero, &config, BPF_ANY))
		return fail(fault, errno, "cannot set up the sampler: %s", strerror(errno));
	return 0;
}

void cpu_sampler_close(struct cpu_sampler *sampler)
{
	while (sampler->clock_count)
		close(sampler->clocks[--sampler->clock_count]);
	free(sampler->clocks);
	ring_buffer__free(sampler->ring);
	program_close(&sampler->program);
	*sampler = (struct cpu_sampler){ 0 };
}

int cpu_sampler_attach(struct cpu_sampler *sampler, const struct task *task, int64_t period_ns,
		       bool inherit, struct fault *fault)
{
	struct perf_event_attr attributes = {
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof(attributes),
		.config = PERF_COUNT_SW_CPU_CLOCK,
		.sample_period = period_ns,
		.inherit = inherit,
		.inherit_thread = inherit,
	};
	int *clocks = reallocarray(sampler->clocks, sampler->clock_count + 1, sizeof(*clocks));

	if (!clocks)
		return fail(fault, ENOMEM, "out of memory");
	sampler->clocks = clocks;

	int clock = (int)syscall(SYS_perf_event_open, &attributes, task->tid, -1, -1,
				 PERF_FLAG_FD_CLOEXEC);

	if (clock < 0 && errno == ESRCH)
		return 0;
	if (clock >= 0)
		clocks[sampler->clock_count++] = clock;
	if (clock < 0 ||
	    ioctl(clock, PERF_EVENT_IOC_SET_BPF, bpf_program__fd(sampler->program.entry)))
		return fail(fault, errno, "cannot sample thread %d: %s%s", task->tid,
			    strerror(errno),
			    errno == EACCES || errno == EPERM ? "; run as root (sudo)" : "");
	return 0;
}

void cpu_sampler_set_threads(struct cpu_sampler *sampler, const struct tasks *tasks)
{
	int map = program_map(&sampler->program, "threads");
	__u32 tid;

	/* Ids are used again, so those of threads that have ended must go. */
	for (bool more = !bpf_map_get_next_key(map, NULL, &tid); more;) {
		__u32 known_tid = tid;

		more = !bpf_map_get_next_key(map, &known_tid, &tid);
		if (!tasks_find(tasks, (pid_t)known_tid))
			bpf_map_delete_elem(map, &known_tid);
	}
	for (const struct task *task = tasks->list; task < tasks->list + tasks->count; task++) {
		const struct thread *thread = task->detail;

		if (thread)
			bpf_map_update_elem(map, &task->inner_tid, &thread->address, BPF_ANY);
	}
}

static void consume(struct cpu_sampler *sampler)
{
	int64_t began_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
	int64_t affordable = max64(DRAIN_BUDGET_NS / sampler->cost_ns, 1);

	sampler->stride = round_up(sampler->sent - sampler->received, affordable) / affordable;
	sampler->taken = 0;
	ring_buffer__consume(sampler->ring);
	if (!sampler->taken)
		return;

	int64_t cost_ns = (clock_ns(CLOCK_THREAD_CPUTIME_ID) - began_ns) / sampler->taken;

	/* It doubles at most, since one slow drain may only have read a library's symbols. */
	sampler->cost_ns = max64(min64(cost_ns, 2 * sampler->cost_ns), MICROSECOND);
}

int64_t cpu_sampler_drain(struct cpu_sampler *sampler)
{
	struct jgc_sampler_plan config = { 0 };
	__u32 zero = 0;

	bpf_map_lookup_elem(program_map(&sampler->program, "plans"), &zero, &config);
	sampler->sent = (int64_t)config.sent;
	if (sampler->sent > sampler->received)
		consume(sampler);
	return (int64_t)config.lost + sampler->stale;
}
