// SPDX-License-Identifier: MIT
#include "user/collect/stall_names.h"

#include "user/util/system.h"
#include "user/util/text.h"

/* Reading the threads takes at most one part in this many of a core. */
#define COST_DIVISOR 200
/* Unused time is saved up for this long, as a name that is being moved needs another read. */
#define SAVING_NS (10 * SECOND)
/* A pool may rename its threads for each task. */
#define NAME_LIFE_NS SECOND

static const struct task *find(const struct stall_names *names, int64_t inner_tid)
{
	const struct task *task =
		names->threads ? tasks_find(&names->threads->tasks, (pid_t)inner_tid) : NULL;

	return task && task->detail ? task : NULL;
}

static bool is_named(const struct task *task)
{
	return task && ((const struct thread *)task->detail)->named;
}

static void read_threads(struct stall_names *names, const struct jvm *jvm)
{
	int64_t cpu_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);

	names->threads = names->threads ?: threads_open(jvm, false);
	if (names->threads)
		threads_refresh(names->threads);
	names->read_ns = clock_ns(CLOCK_MONOTONIC);
	names->next_ns = max64(names->next_ns, names->read_ns - SAVING_NS) +
			 (clock_ns(CLOCK_THREAD_CPUTIME_ID) - cpu_ns) * COST_DIVISOR;
}

void stall_names_fill(struct stall_names *names, const struct jvm *jvm, struct stall *stall)
{
	int64_t now_ns = clock_ns(CLOCK_MONOTONIC);

	if (!known(stall->tid))
		return;
	if (now_ns >= names->next_ns &&
	    (now_ns - names->read_ns > NAME_LIFE_NS || !is_named(find(names, stall->tid))))
		read_threads(names, jvm);

	const struct task *task = find(names, stall->tid);

	if (is_named(task))
		TEXT_COPY(stall->thread, ((const struct thread *)task->detail)->name);
	if (task)
		stall->tid = task->tid;
	else if (!names->threads || names->threads->tasks.nested)
		stall->tid = UNKNOWN;
}

void stall_names_close(struct stall_names *names)
{
	threads_close(names->threads);
	*names = (struct stall_names){ 0 };
}
