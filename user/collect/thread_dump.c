// SPDX-License-Identifier: MIT
#include "user/collect/thread_dump.h"

#include <unistd.h>

#include "user/probe/thread_stacks.h"
#include "user/threads/monitors.h"
#include "user/util/system.h"

/* For a whole stack of each running thread. */
#define TIMEOUT_NS (300 * MILLISECOND)
/* Long enough for the scheduler's clock to tell the busy threads. */
#define LEAST_INTERVAL_NS (20 * MILLISECOND)

struct reader {
	struct thread_dump *dump;
	struct frame frames[MOST_FRAMES];
};

static int compare_tid(const void *tid, const void *trace)
{
	return (int)(*(const pid_t *)tid - ((const struct trace *)trace)->tid);
}

/* The traces are still in the order of the tasks. */
static bool keep_trace(void *context, const struct task *task, const struct jgc_stack *stack)
{
	struct reader *reader = context;
	struct thread_dump *dump = reader->dump;
	struct trace *trace =
		bsearch(&task->tid, dump->traces, dump->count, sizeof(*trace), compare_tid);
	struct trace found = { reader->frames };

	if (!trace)
		return true;
	unwind(&dump->unwinder, stack, &found);
	if (found.truncated && found.count <= trace->count)
		return false;

	struct frame *frames = reallocarray(trace->frames, found.count + 1, sizeof(*frames));

	if (!frames)
		return false;
	trace->frames = memcpy(frames, found.frames, found.count * sizeof(*frames));
	trace->count = found.count;
	trace->truncated = found.truncated;
	return !found.truncated;
}

static void next_pass(void *context)
{
	((struct reader *)context)->dump->unwinder.code.round++;
}

static int compare_traces(const void *a, const void *b)
{
	const struct trace *left = a;
	const struct trace *right = b;

	return (left->cpu < right->cpu) - (left->cpu > right->cpu)
		       ?: (left->total_cpu_ns < right->total_cpu_ns) -
				  (left->total_cpu_ns > right->total_cpu_ns);
}

static void sort_by_cpu(struct thread_dump *dump, int64_t since_ns)
{
	struct tasks *tasks = &dump->threads->tasks;

	usleep(known_excess(since_ns + LEAST_INTERVAL_NS, clock_ns(CLOCK_MONOTONIC)) / MICROSECOND);
	tasks_refresh(tasks);

	double interval_ns = (double)(clock_ns(CLOCK_MONOTONIC) - since_ns);

	for (struct trace *trace = dump->traces; trace < dump->traces + dump->count; trace++) {
		const struct task *task = tasks_by_tid(tasks, (pid_t)trace->tid);

		trace->cpu = task ? 100 * (double)min64(task->spent_ns, (int64_t)interval_ns) /
					     interval_ns
				  : -1;
	}
	qsort(dump->traces, dump->count, sizeof(struct trace), compare_traces);
}

static void list_threads(struct thread_dump *dump, const struct task *only)
{
	const struct tasks *tasks = &dump->threads->tasks;

	for (const struct task *task = tasks->list; task < tasks->list + tasks->count; task++) {
		const struct thread *thread = task->detail;
		struct trace *trace = &dump->traces[dump->count];

		if (only ? task != only : !thread->address)
			continue;
		*trace = (struct trace){ .truncated = true,
					 .tid = task->tid,
					 .name = strdup(thread->name),
					 .samples = 1,
					 .bytes = UNKNOWN,
					 .state = thread->state,
					 .cpu = -1,
					 .total_cpu_ns = task->cpu_ns,
					 .owner_tid = UNKNOWN };
		monitors_describe(dump->threads, thread, trace);
		dump->count += trace->name != NULL;
	}
}

int thread_dump_take(struct thread_dump *dump, struct jvm *jvm, int64_t tid, struct fault *fault)
{
	const struct task *only = NULL;
	int64_t since_ns = clock_ns(CLOCK_MONOTONIC);

	*dump = (struct thread_dump){ .jvm = jvm_stamp(jvm, OBSERVED_JVM),
				      .threads = threads_open(jvm, true) };
	dump->jvm.jvm = jvm->identity;

	int error = unwinder_init(&dump->unwinder, jvm, fault);

	if (!error && (!dump->threads || threads_refresh(dump->threads)))
		error = jvm->core ? fail(fault, ENOMEM, "out of memory")
				  : fail(fault, ESRCH, "process %d has ended", jvm->process.pid);
	if (!error && jvm->core && !dump->threads->tasks.count)
		error = fail(fault, ENODATA, "%s is %s: it lacks the JVM's list of threads",
			     jvm->name, jvm->core->cut_bytes ? "cut short" : "damaged");
	if (!error && tid)
		error = threads_choose(dump->threads, tid, &only, fault);
	if (error)
		return error;

	struct reader *reader = malloc(sizeof(*reader));

	dump->traces = calloc(dump->threads->tasks.count + 1, sizeof(struct trace));
	if (!reader || !dump->traces) {
		free(reader);
		return fail(fault, ENOMEM, "out of memory");
	}
	list_threads(dump, only);
	reader->dump = dump;
	unwinder_refresh(&dump->unwinder);

	struct stack_request request = { dump->threads,	  only,
					 JGC_STACK_BYTES, TIMEOUT_NS,
					 keep_trace,	  next_pass,
					 reader,	  .with_natives = true };
	int64_t unfinished = thread_stacks_read(&request, &dump->unsampled);

	free(reader);
	if (unfinished < 0)
		return fail(fault, ENOMEM, "out of memory");
	if (!jvm->core)
		sort_by_cpu(dump, since_ns);
	return 0;
}

void thread_dump_free(struct thread_dump *dump)
{
	for (size_t i = 0; i < dump->count; i++) {
		free(dump->traces[i].frames);
		free((char *)dump->traces[i].name);
	}
	free(dump->traces);
	unwinder_free(&dump->unwinder);
	threads_close(dump->threads);
	*dump = (struct thread_dump){ 0 };
}
