// SPDX-License-Identifier: MIT
#include "user/collect/thread_dump.h"

#include <unistd.h>

#include "user/probe/cpu_sampler.h"
#include "user/threads/monitors.h"
#include "user/util/system.h"

/* A running thread is sampled this often, until one of its stacks is whole. */
#define PERIOD_NS (500 * MICROSECOND)
#define TIMEOUT_NS (300 * MILLISECOND)
/* Long enough for the scheduler's clock to tell the busy threads. */
#define LEAST_INTERVAL_NS (20 * MILLISECOND)

#define BATCH 32
#define SPAN_BYTES 4096

/* The words of a JavaThread that locate its last Java frame: its JavaFrameAnchor, and more. */
enum {
	ANCHOR_PC,
	ANCHOR_SP,
	ANCHOR_FP,
	STACK_BASE,
	THREAD_STATE,
	ANCHOR_WORDS
};

struct reader {
	struct thread_dump *dump;
	/* Reading one span of each JavaThread costs a fifth of reading the five words. */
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

static const struct task *task_of(const struct thread_dump *dump, const struct trace *trace)
{
	return tasks_by_tid(&dump->threads->tasks, (pid_t)trace->tid);
}

static void keep_trace(struct reader *reader, const struct jgc_stack *stack, struct trace *trace)
{
	struct trace found = { reader->frames };

	unwind(&reader->dump->unwinder, stack, &found);
	if (found.truncated && found.count <= trace->count)
		return;

	struct frame *frames = reallocarray(trace->frames, found.count + 1, sizeof(*frames));

	if (!frames)
		return;
	trace->frames = memcpy(frames, found.frames, found.count * sizeof(*frames));
	trace->count = found.count;
	trace->truncated = found.truncated;
	reader->unfinished -= !found.truncated;
}

static void find_span(struct reader *reader, struct jgc_stack_plan at)
{
	const uint64_t offsets[] = { at.anchor_pc, at.anchor_sp, at.anchor_fp, at.stack_base,
				     at.state };

	reader->span_start = PLAUSIBLE_MAX;
	reader->span_bytes = 0;
	for (int word = 0; word < ANCHOR_WORDS; word++)
		reader->span_start = min64(reader->span_start, plausible(offsets[word]));
	for (int word = 0; word < ANCHOR_WORDS; word++) {
		reader->in_span[word] = plausible(offsets[word]) - reader->span_start;
		reader->span_bytes =
			max64(reader->span_bytes, round_up(reader->in_span[word] + WORD, WORD));
	}
}

static void read_anchors(struct reader *reader, const uint64_t *threads, size_t count,
			 uint64_t (*anchors)[ANCHOR_WORDS])
{
	memset(anchors, 0, count * sizeof(*anchors));
	if (reader->span_bytes > SPAN_BYTES)
		return;
	memory_gather(reader->dump->unwinder.jvm->memory, threads, reader->span_start,
		      reader->span_bytes, reader->spans, count);
	for (size_t i = 0; i < count; i++)
		for (int word = 0; word < ANCHOR_WORDS; word++)
			memcpy(&anchors[i][word],
			       (char *)reader->spans + i * reader->span_bytes +
				       reader->in_span[word],
			       WORD);
}

static struct jgc_stack_head head_of(uint64_t thread, const uint64_t *anchor)
{
	struct jgc_stack_head head = {
		.time_ns = clock_ns(CLOCK_MONOTONIC),
		.thread = thread,
		.state = (uint32_t)anchor[THREAD_STATE],
		.anchor = { anchor[ANCHOR_PC], anchor[ANCHOR_SP], anchor[ANCHOR_FP] },
		.start = anchor[ANCHOR_SP] - WORD,
	};

	if (anchor[ANCHOR_SP] && anchor[STACK_BASE] > anchor[ANCHOR_SP])
		head.length = min64(max64((int64_t)(anchor[STACK_BASE] - head.start), 0),
				    JGC_STACK_BYTES);
	return head;
}

/* A thread's Java frames do not change while it is outside Java code. */
static void read_waiting(struct reader *reader, struct trace **traces, const uint64_t *threads,
			 size_t count)
{
	uint64_t before[BATCH][ANCHOR_WORDS];
	uint64_t after[BATCH][ANCHOR_WORDS];
	struct iovec copies[BATCH];
	struct iovec stacks[BATCH];

	read_anchors(reader, threads, count, before);
	for (size_t i = 0; i < count; i++) {
		struct jgc_stack *stack = &reader->copies[i].stack;

		stack->native[0] = 0;
		stack->head = head_of(threads[i], before[i]);
		copies[i] = (struct iovec){ stack->bytes, stack->head.length };
		stacks[i] = (struct iovec){ (void *)stack->head.start, stack->head.length };
	}
	memory_read_pieces(reader->dump->unwinder.jvm->memory, copies, stacks, count);
	read_anchors(reader, threads, count, after);
	for (size_t i = 0; i < count; i++)
		if (before[i][STACK_BASE] && copies[i].iov_len == stacks[i].iov_len &&
		    !memcmp(before[i], after[i], sizeof(*before)))
			keep_trace(reader, &reader->copies[i].stack, traces[i]);
}

static void read_all_waiting(struct reader *reader)
{
	struct thread_dump *dump = reader->dump;
	struct trace *traces[BATCH];
	uint64_t threads[BATCH];
	size_t count = 0;

	for (size_t i = 0; i < dump->count; i++) {
		struct trace *trace = &dump->traces[i];
		const struct thread *thread =
			trace->truncated ? task_of(dump, trace)->detail : NULL;

		if (thread && thread->address) {
			traces[count] = trace;
			threads[count++] = thread->address;
		}
		if (count == BATCH || i + 1 == dump->count) {
			read_waiting(reader, traces, threads, count);
			count = 0;
		}
	}
}

static void take_sample(void *context, const struct jgc_stack *stack, int64_t weight)
{
	struct reader *reader = context;
	struct thread_dump *dump = reader->dump;
	const struct task *task = tasks_find(&dump->threads->tasks, (pid_t)stack->head.tid);

	(void)weight;
	for (struct trace *trace = dump->traces; task && trace < dump->traces + dump->count;
	     trace++)
		if (trace->tid == task->tid && trace->truncated)
			keep_trace(reader, stack, trace);
}

/* Without the sampler, a running thread can only be caught when it next calls out of Java code. */
static void read_running(struct reader *reader)
{
	struct thread_dump *dump = reader->dump;
	int64_t deadline_ns = clock_ns(CLOCK_MONOTONIC) + TIMEOUT_NS;
	struct cpu_sampler sampler = { take_sample, reader };
	int error = cpu_sampler_open(&sampler, dump->unwinder.jvm, &dump->threads->tasks,
				     &dump->unsampled);

	for (size_t i = 0; !error && i < dump->count; i++)
		if (dump->traces[i].truncated)
			error = cpu_sampler_attach(&sampler, task_of(dump, &dump->traces[i]),
						   PERIOD_NS, false, &dump->unsampled);
	while (reader->unfinished && clock_ns(CLOCK_MONOTONIC) < deadline_ns) {
		usleep(2 * PERIOD_NS / MICROSECOND);
		dump->unwinder.code.round++;
		if (!error)
			cpu_sampler_drain(&sampler);
		read_all_waiting(reader);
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

static void sort_by_cpu(struct thread_dump *dump, int64_t since_ns)
{
	struct tasks *tasks = &dump->threads->tasks;

	usleep(known_excess(since_ns + LEAST_INTERVAL_NS, clock_ns(CLOCK_MONOTONIC)) / MICROSECOND);
	tasks_refresh(tasks);

	double interval_ns = (double)(clock_ns(CLOCK_MONOTONIC) - since_ns);

	for (struct trace *trace = dump->traces; trace < dump->traces + dump->count; trace++) {
		const struct task *task = task_of(dump, trace);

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
		error = fail(fault, ESRCH, "process %d has ended", jvm->process.pid);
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
	find_span(reader, unwind_thread_offsets(jvm));
	reader->unfinished = dump->count;
	unwinder_refresh(&dump->unwinder);
	read_all_waiting(reader);
	if (reader->unfinished)
		read_running(reader);
	free(reader);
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
