// SPDX-License-Identifier: MIT
#include "user/collect/thread_dump.h"

#include <unistd.h>

#include "user/hotspot/monitors.h"
#include "user/probe/cpu_sampler.h"
#include "user/util/system.h"

/* A running thread is sampled this often, until one of its stacks is whole. */
#define PERIOD_NS (500 * MICROSECOND)
#define PATIENCE_NS (300 * MILLISECOND)
/* Long enough for the scheduler's clock to tell the busy threads. */
#define LEAST_INTERVAL_NS (20 * MILLISECOND)

#define BATCH 32
#define SPAN_BYTES 4096

/* What says where each thread left Java code. */
enum {
	ITS_PC,
	ITS_SP,
	ITS_FP,
	ITS_BASE,
	ITS_STATE,
	ANCHOR_WORDS
};

struct taking {
	struct thread_dump *snapshot;
	/* One piece of each thread's object costs a fifth of what five words of it do. */
	int64_t span_start;
	int64_t span_bytes;
	int64_t in_span[ANCHOR_WORDS];
	uint64_t spans[BATCH * SPAN_BYTES / WORD];
	size_t unfinished;
	struct frame frames[MOST_FRAMES];
	union {
		struct jgc_stack stack;
		char room[sizeof(struct jgc_stack) + JGC_STACK_BYTES];
	} copies[BATCH];
};

static const struct task *task_of(const struct thread_dump *snapshot, const struct trace *trace)
{
	return tasks_by_tid(&snapshot->threads->tasks, (pid_t)trace->tid);
}

static void keep(struct taking *taking, const struct jgc_stack *stack, struct trace *trace)
{
	struct trace found = { taking->frames };

	unwind(&taking->snapshot->unwinder, stack, &found);
	if (found.truncated && found.count <= trace->count)
		return;

	struct frame *frames = reallocarray(trace->frames, found.count + 1, sizeof(*frames));

	if (!frames)
		return;
	trace->frames = memcpy(frames, found.frames, found.count * sizeof(*frames));
	trace->count = found.count;
	trace->truncated = found.truncated;
	taking->unfinished -= !found.truncated;
}

static void plan_span(struct taking *taking, struct jgc_stack_plan plan)
{
	const uint64_t offsets[] = { plan.anchor_pc, plan.anchor_sp, plan.anchor_fp,
				     plan.stack_base, plan.state };

	taking->span_start = PLAUSIBLE_MAX;
	taking->span_bytes = 0;
	for (int word = 0; word < ANCHOR_WORDS; word++)
		taking->span_start = min64(taking->span_start, plausible(offsets[word]));
	for (int word = 0; word < ANCHOR_WORDS; word++) {
		taking->in_span[word] = plausible(offsets[word]) - taking->span_start;
		taking->span_bytes =
			max64(taking->span_bytes, round_up(taking->in_span[word] + WORD, WORD));
	}
}

static void read_anchors(struct taking *taking, const uint64_t *threads, size_t count,
			 uint64_t (*anchors)[ANCHOR_WORDS])
{
	memset(anchors, 0, count * sizeof(*anchors));
	if (taking->span_bytes > SPAN_BYTES)
		return;
	memory_gather(taking->snapshot->unwinder.jvm->memory, threads, taking->span_start,
		      taking->span_bytes, taking->spans, count);
	for (size_t i = 0; i < count; i++)
		for (int word = 0; word < ANCHOR_WORDS; word++)
			memcpy(&anchors[i][word],
			       (char *)taking->spans + i * taking->span_bytes +
				       taking->in_span[word],
			       WORD);
}

static struct jgc_stack_head head_of(uint64_t thread, const uint64_t *anchor)
{
	struct jgc_stack_head head = {
		.time_ns = clock_ns(CLOCK_MONOTONIC),
		.thread = thread,
		.state = (uint32_t)anchor[ITS_STATE],
		.anchor = { anchor[ITS_PC], anchor[ITS_SP], anchor[ITS_FP] },
		.start = anchor[ITS_SP] - WORD,
	};

	if (anchor[ITS_SP] && anchor[ITS_BASE] > anchor[ITS_SP])
		head.length =
			min64(max64((int64_t)(anchor[ITS_BASE] - head.start), 0), JGC_STACK_BYTES);
	return head;
}

/* Its Java frames stand still for as long as a thread stays outside Java code. */
static void read_waiting(struct taking *taking, struct trace **traces, const uint64_t *threads,
			 size_t count)
{
	uint64_t before[BATCH][ANCHOR_WORDS];
	uint64_t after[BATCH][ANCHOR_WORDS];
	struct iovec copies[BATCH];
	struct iovec stacks[BATCH];

	read_anchors(taking, threads, count, before);
	for (size_t i = 0; i < count; i++) {
		struct jgc_stack *stack = &taking->copies[i].stack;

		stack->native[0] = 0;
		stack->head = head_of(threads[i], before[i]);
		copies[i] = (struct iovec){ stack->bytes, stack->head.length };
		stacks[i] = (struct iovec){ (void *)stack->head.start, stack->head.length };
	}
	memory_read_pieces(taking->snapshot->unwinder.jvm->memory, copies, stacks, count);
	read_anchors(taking, threads, count, after);
	for (size_t i = 0; i < count; i++)
		if (before[i][ITS_BASE] && copies[i].iov_len == stacks[i].iov_len &&
		    !memcmp(before[i], after[i], sizeof(*before)))
			keep(taking, &taking->copies[i].stack, traces[i]);
}

static void read_all_waiting(struct taking *taking)
{
	struct thread_dump *snapshot = taking->snapshot;
	struct trace *traces[BATCH];
	uint64_t threads[BATCH];
	size_t count = 0;

	for (size_t i = 0; i < snapshot->count; i++) {
		struct trace *trace = &snapshot->traces[i];
		const struct thread *thread =
			trace->truncated ? task_of(snapshot, trace)->detail : NULL;

		if (thread && thread->address) {
			traces[count] = trace;
			threads[count++] = thread->address;
		}
		if (count == BATCH || i + 1 == snapshot->count) {
			read_waiting(taking, traces, threads, count);
			count = 0;
		}
	}
}

static void take_sample(void *context, const struct jgc_stack *stack, int64_t weight)
{
	struct taking *taking = context;
	struct thread_dump *snapshot = taking->snapshot;
	const struct task *task = tasks_find(&snapshot->threads->tasks, (pid_t)stack->head.tid);

	(void)weight;
	for (struct trace *trace = snapshot->traces;
	     task && trace < snapshot->traces + snapshot->count; trace++)
		if (trace->tid == task->tid && trace->truncated)
			keep(taking, stack, trace);
}

/* Without the sampler, a running thread can only be caught when it next calls out of Java code. */
static void read_running(struct taking *taking)
{
	struct thread_dump *snapshot = taking->snapshot;
	const struct tasks *tasks = &snapshot->threads->tasks;
	int64_t deadline_ns = clock_ns(CLOCK_MONOTONIC) + PATIENCE_NS;
	struct cpu_sampler sampler = { take_sample, taking };
	int error = cpu_sampler_open(&sampler, snapshot->unwinder.jvm, tasks->count,
				     &snapshot->unsampled);

	if (!error)
		cpu_sampler_introduce(&sampler, tasks);
	for (size_t i = 0; !error && i < snapshot->count; i++)
		if (snapshot->traces[i].truncated)
			error = cpu_sampler_follow(&sampler,
						   task_of(snapshot, &snapshot->traces[i]),
						   PERIOD_NS, false, &snapshot->unsampled);
	while (taking->unfinished && clock_ns(CLOCK_MONOTONIC) < deadline_ns) {
		usleep(2 * PERIOD_NS / MICROSECOND);
		snapshot->unwinder.code.round++;
		if (!error)
			cpu_sampler_drain(&sampler);
		read_all_waiting(taking);
	}
	cpu_sampler_close(&sampler);
}

static int compare_traces(const void *a, const void *b)
{
	const struct trace *left = a;
	const struct trace *right = b;

	return (left->cpu < right->cpu) - (left->cpu > right->cpu)
		       ?: (left->total_cpu_ns < right->total_cpu_ns) -
				  (left->total_cpu_ns > right->total_cpu_ns);
}

static void rank(struct thread_dump *snapshot, int64_t since_ns)
{
	struct tasks *tasks = &snapshot->threads->tasks;

	usleep(known_excess(since_ns + LEAST_INTERVAL_NS, clock_ns(CLOCK_MONOTONIC)) / MICROSECOND);
	tasks_refresh(tasks);

	double interval_ns = (double)(clock_ns(CLOCK_MONOTONIC) - since_ns);

	for (struct trace *trace = snapshot->traces; trace < snapshot->traces + snapshot->count;
	     trace++) {
		const struct task *task = task_of(snapshot, trace);

		trace->cpu = task ? 100 * (double)min64(task->spent_ns, (int64_t)interval_ns) /
					     interval_ns
				  : -1;
	}
	qsort(snapshot->traces, snapshot->count, sizeof(struct trace), compare_traces);
}

static void list_threads(struct thread_dump *snapshot, const struct task *only)
{
	const struct tasks *tasks = &snapshot->threads->tasks;

	for (const struct task *task = tasks->list; task < tasks->list + tasks->count; task++) {
		const struct thread *thread = task->detail;
		struct trace *trace = &snapshot->traces[snapshot->count];

		if (only ? task != only : !thread->address)
			continue;
		*trace = (struct trace){ .truncated = true,
					 .tid = task->tid,
					 .name = strdup(thread->name),
					 .samples = 1,
					 .bytes = UNKNOWN,
					 .state = thread->state,
					 .total_cpu_ns = task->cpu_ns,
					 .owner_tid = UNKNOWN };
		monitors_describe(snapshot->threads, thread, trace);
		snapshot->count += trace->name != NULL;
	}
}

int thread_dump_take(struct thread_dump *snapshot, struct jvm *jvm, int64_t tid,
		     struct fault *fault)
{
	const struct task *only = NULL;
	int64_t since_ns = clock_ns(CLOCK_MONOTONIC);

	*snapshot = (struct thread_dump){ .jvm = jvm_stamp(jvm, OBSERVED_JVM),
					  .threads = threads_open(jvm, true) };
	snapshot->jvm.jvm = jvm->facts;

	int error = unwinder_init(&snapshot->unwinder, jvm, fault);

	if (!error && (!snapshot->threads || threads_refresh(snapshot->threads)))
		error = fail(fault, ESRCH, "process %d has ended", jvm->process.pid);
	if (!error && tid)
		error = threads_choose(snapshot->threads, tid, &only, fault);
	if (error)
		return error;

	struct taking *taking = malloc(sizeof(*taking));

	snapshot->traces = calloc(snapshot->threads->tasks.count + 1, sizeof(struct trace));
	if (!taking || !snapshot->traces) {
		free(taking);
		return fail(fault, ENOMEM, "out of memory");
	}
	list_threads(snapshot, only);
	taking->snapshot = snapshot;
	plan_span(taking, unwind_plan(jvm));
	taking->unfinished = snapshot->count;
	unwinder_refresh(&snapshot->unwinder);
	read_all_waiting(taking);
	if (taking->unfinished)
		read_running(taking);
	free(taking);
	rank(snapshot, since_ns);
	return 0;
}

void thread_dump_free(struct thread_dump *snapshot)
{
	for (size_t i = 0; i < snapshot->count; i++) {
		free(snapshot->traces[i].frames);
		free((char *)snapshot->traces[i].name);
	}
	free(snapshot->traces);
	unwinder_free(&snapshot->unwinder);
	threads_close(snapshot->threads);
	*snapshot = (struct thread_dump){ 0 };
}
