// SPDX-License-Identifier: MIT
#include "user/collect/cpu_profiler.h"

#include "model/analysis/call_tree.h"
#include "user/probe/cpu_sampler.h"
#include "user/unwind/unwind.h"
#include "user/util/system.h"

#define DRAIN_INTERVAL_NS (20 * MILLISECOND)
#define SEND_INTERVAL_NS (10 * SECOND)
/* A larger tree is sent sooner, so that it never fills up. */
#define SEND_NODES (MOST_NODES / 8)

struct profiler {
	struct jvm *jvm;
	struct sink sink;
	int ticker;
	int64_t sent_ns;
	int64_t lost;
	struct threads *threads;
	bool has_met_threads; /* in this drain */
	struct sampler sampler;
	struct unwinder unwinder;
	struct tree tree;
	struct frame frames[MOST_FRAMES];
};

static void meet_threads(struct profiler *profiler)
{
	profiler->has_met_threads = true;
	if (!threads_refresh(profiler->threads))
		sampler_introduce(&profiler->sampler, &profiler->threads->tasks);
}

/* A thread that takes another's place, at its address, leaves no other sign than its samples. */
static const struct task *task_of(struct profiler *profiler, const struct jgc_stack *stack)
{
	const struct tasks *tasks = &profiler->threads->tasks;
	const struct task *task = tasks_find(tasks, (pid_t)stack->head.tid);

	if (task || profiler->has_met_threads)
		return task;
	meet_threads(profiler);
	return tasks_find(tasks, (pid_t)stack->head.tid);
}

static void send_tree(struct profiler *profiler)
{
	struct observation stamp = jvm_stamp(profiler->jvm, OBSERVED_CALL);

	tree_send(&profiler->tree, &stamp, PROFILE_CPU, profiler->sink);
	tree_free(&profiler->tree);
	profiler->sent_ns = stamp.uptime_ns;
}

static void add_trace(struct profiler *profiler, const struct trace *trace, int64_t samples)
{
	struct node *node = tree_add(&profiler->tree, trace);

	if (node)
		node->samples += samples;
	if (HASH_COUNT(profiler->tree.nodes) > SEND_NODES)
		send_tree(profiler);
}

static void take_sample(void *context, const struct jgc_stack *stack, int64_t weight)
{
	struct profiler *profiler = context;
	const struct task *task = task_of(profiler, stack);
	const struct thread *thread = task ? task->detail : NULL;
	struct trace trace = { profiler->frames, .tid = task ? task->tid : UNKNOWN,
			       .name = thread ? thread->name : "" };

	unwind(&profiler->unwinder, stack, &trace);
	/* The program had not been told yet that this is a Java thread. */
	trace.truncated |= !stack->head.thread && (!thread || thread->address);
	profiler->tree.estimated += weight - 1;
	add_trace(profiler, &trace, weight);
}

static void drain(struct profiler *profiler, bool is_last)
{
	profiler->has_met_threads = false;
	if (threads_have_changed(profiler->threads))
		meet_threads(profiler);
	unwinder_refresh(&profiler->unwinder);

	int64_t lost = sampler_drain(&profiler->sampler);
	struct trace unread = { &(struct frame){ FRAME_NATIVE, LOST_SAMPLES, UNKNOWN }, 1,
				.truncated = true, .tid = UNKNOWN, .name = LOST_SAMPLES };

	if (lost > profiler->lost)
		add_trace(profiler, &unread, lost - profiler->lost);
	profiler->lost = lost;
	if (is_last || jvm_stamp(profiler->jvm, OBSERVED_CALL).uptime_ns >=
			       profiler->sent_ns + SEND_INTERVAL_NS)
		send_tree(profiler);
}

void profiler_pump(struct profiler *profiler)
{
	if (ticker_clear(profiler->ticker))
		drain(profiler, false);
}

int profiler_fd(const struct profiler *profiler)
{
	return profiler->ticker;
}

static void discard(struct profiler *profiler)
{
	sampler_close(&profiler->sampler);
	unwinder_free(&profiler->unwinder);
	threads_close(profiler->threads);
	close_fd(&profiler->ticker);
	free(profiler);
}

static int start(struct profiler *profiler, int64_t tid, int64_t hertz, struct fault *fault)
{
	const struct tasks *tasks = &profiler->threads->tasks;
	const struct task *only = NULL;
	int error = tid ? threads_choose(profiler->threads, tid, &only, fault) : 0;

	profiler->sampler = (struct sampler){ take_sample, profiler };
	if (!error)
		error = sampler_open(&profiler->sampler, profiler->jvm, tasks->count, fault);
	if (!error)
		sampler_introduce(&profiler->sampler, tasks);
	for (const struct task *task = tasks->list; !error && task < tasks->list + tasks->count;
	     task++)
		if (!only || task == only)
			error = sampler_follow(&profiler->sampler, task, SECOND / hertz, !only,
					       fault);
	return error;
}

int profiler_open(struct profiler **opened, struct jvm *jvm, int64_t tid, int64_t hertz,
		  struct sink sink, struct fault *fault)
{
	struct profiler *profiler = calloc(1, sizeof(*profiler));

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
	if (!error)
		error = start(profiler, tid, hertz, fault);
	if (error)
		discard(profiler);
	else
		*opened = profiler;
	return error;
}

void profiler_close(struct profiler *profiler)
{
	if (!profiler)
		return;
	drain(profiler, true);
	discard(profiler);
}
