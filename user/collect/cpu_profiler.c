// SPDX-License-Identifier: MIT
#include "user/collect/cpu_profiler.h"

#include "model/analysis/call_tree.h"
#include "user/probe/cpu_sampler.h"
#include "user/probe/thread_map.h"
#include "user/unwind/unwind.h"
#include "user/util/system.h"

#define DRAIN_INTERVAL_NS (20 * MILLISECOND)
#define SEND_INTERVAL_NS (10 * SECOND)
/* A larger tree is sent sooner, so that it never fills up. */
#define SEND_NODES (MOST_NODES / 8)

struct cpu_profiler {
	struct jvm *jvm;
	struct sink sink;
	int ticker;
	int64_t sent_ns;
	int64_t lost;
	struct threads *threads;
	bool has_refreshed_threads; /* in this drain */
	struct cpu_sampler sampler;
	struct unwinder unwinder;
	struct call_tree tree;
	struct frame frames[MOST_FRAMES];
};

static void refresh_threads(struct cpu_profiler *profiler)
{
	profiler->has_refreshed_threads = true;
	if (!threads_refresh(profiler->threads))
		thread_map_replace(&profiler->sampler.program, &profiler->threads->tasks);
}

/* A new thread at an old one's address is only noticed by its samples. */
static const struct task *task_of(struct cpu_profiler *profiler, const struct jgc_stack *stack)
{
	const struct tasks *tasks = &profiler->threads->tasks;
	const struct task *task = tasks_find(tasks, (pid_t)stack->head.tid);

	if (task || profiler->has_refreshed_threads)
		return task;
	refresh_threads(profiler);
	return tasks_find(tasks, (pid_t)stack->head.tid);
}

static void send_tree(struct cpu_profiler *profiler)
{
	struct observation stamp = jvm_stamp(profiler->jvm, OBSERVED_CALL);

	call_tree_send(&profiler->tree, &stamp, PROFILE_CPU, profiler->sink);
	call_tree_free(&profiler->tree);
	profiler->sent_ns = stamp.uptime_ns;
}

static void add_trace(struct cpu_profiler *profiler, const struct trace *trace, int64_t samples)
{
	struct call_node *node = call_tree_add(&profiler->tree, trace);

	if (node)
		node->samples += samples;
	if (HASH_COUNT(profiler->tree.nodes) > SEND_NODES)
		send_tree(profiler);
}

static void take_sample(void *context, const struct jgc_stack *stack, int64_t weight)
{
	struct cpu_profiler *profiler = context;
	const struct task *task = task_of(profiler, stack);
	const struct thread *thread = task ? task->detail : NULL;
	struct trace trace = { profiler->frames, .tid = task ? task->tid : UNKNOWN,
			       .name = thread ? thread->name : "" };

	unwind(&profiler->unwinder, stack, &trace);
	profiler->tree.estimated += weight - 1;
	add_trace(profiler, &trace, weight);
}

static void drain(struct cpu_profiler *profiler, bool is_last)
{
	profiler->has_refreshed_threads = false;
	if (threads_have_changed(profiler->threads))
		refresh_threads(profiler);
	unwinder_refresh(&profiler->unwinder);

	int64_t lost = cpu_sampler_drain(&profiler->sampler);
	struct trace unread = { &(struct frame){ FRAME_NATIVE, LOST_SAMPLES, UNKNOWN }, 1,
				.truncated = true, .tid = UNKNOWN, .name = LOST_SAMPLES };

	if (lost > profiler->lost)
		add_trace(profiler, &unread, lost - profiler->lost);
	profiler->lost = lost;
	if (is_last || jvm_stamp(profiler->jvm, OBSERVED_CALL).uptime_ns >=
			       profiler->sent_ns + SEND_INTERVAL_NS)
		send_tree(profiler);
}

void cpu_profiler_pump(struct cpu_profiler *profiler)
{
	if (ticker_clear(profiler->ticker))
		drain(profiler, false);
}

int cpu_profiler_fd(const struct cpu_profiler *profiler)
{
	return profiler->ticker;
}

static void discard(struct cpu_profiler *profiler)
{
	cpu_sampler_close(&profiler->sampler);
	unwinder_free(&profiler->unwinder);
	threads_close(profiler->threads);
	close_fd(&profiler->ticker);
	free(profiler);
}

static int start(struct cpu_profiler *profiler, int64_t tid, int64_t hertz, struct fault *fault)
{
	const struct tasks *tasks = &profiler->threads->tasks;
	const struct task *only = NULL;
	int error = tid ? threads_choose(profiler->threads, tid, &only, fault) : 0;

	profiler->sampler = (struct cpu_sampler){ take_sample, profiler, .with_natives = true };
	error = error ?: cpu_sampler_open(&profiler->sampler, profiler->jvm, tasks, fault);
	for (const struct task *task = tasks->list; !error && task < tasks->list + tasks->count;
	     task++)
		if (!only || task == only)
			error = cpu_sampler_attach(&profiler->sampler, task, SECOND / hertz, !only,
						   fault);
	return error;
}

int cpu_profiler_open(struct cpu_profiler **opened, struct jvm *jvm, int64_t tid, int64_t hertz,
		      struct sink sink, struct fault *fault)
{
	struct cpu_profiler *profiler = calloc(1, sizeof(*profiler));

	if (!profiler)
		return fail(fault, ENOMEM, "out of memory");
	profiler->jvm = jvm;
	profiler->sink = sink;
	profiler->ticker = ticker_open(DRAIN_INTERVAL_NS);
	profiler->sent_ns = jvm_stamp(jvm, OBSERVED_CALL).uptime_ns;
	profiler->threads = threads_open(jvm, false);

	int error = unwinder_init(&profiler->unwinder, jvm, fault);

	if (!error && (!profiler->threads || threads_refresh(profiler->threads)))
		error = fail(fault, ESRCH, "process %d has ended", jvm->process.pid);
	error = error ?: start(profiler, tid, hertz, fault);
	if (error)
		discard(profiler);
	else
		*opened = profiler;
	return error;
}

void cpu_profiler_close(struct cpu_profiler *profiler)
{
	if (!profiler)
		return;
	drain(profiler, true);
	discard(profiler);
}
