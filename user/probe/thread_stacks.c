// SPDX-License-Identifier: MIT
#include "user/probe/thread_stacks.h"

#include <unistd.h>

#include "user/hotspot/core_registers.h"
#include "user/probe/thread_map.h"
#include "user/unwind/unwind.h"
#include "user/util/system.h"

/* A running thread is sampled this often, until one of its stacks will do. */
#define PERIOD_NS (500 * MICROSECOND)
/* The copies of one batch take this much, unless a single one is larger. */
#define BATCH_BYTES (8 * MB)
/* Of the threads that have ended, from the sampler's map. */
#define USES_BETWEEN_PURGES 64
#define STUB_BYTES 512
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
	const struct stack_request *request;
	const struct jvm *jvm;
	const struct tasks *tasks;
	bool *is_wanted; /* by task */
	int64_t unfinished;
	bool lacks_memory;
	/* Reading one span of each JavaThread costs a fifth of reading the five words. */
	int64_t span_start;
	int64_t span_bytes;
	int64_t in_span[ANCHOR_WORDS];
	uint64_t spans[BATCH * SPAN_BYTES / WORD];
	ARRAY(uint64_t) room; /* for a batch's copies */
};

static void offer(struct reader *reader, const struct task *task, const struct jgc_stack *stack)
{
	bool *is_wanted = &reader->is_wanted[task - reader->tasks->list];

	if (*is_wanted && reader->request->take(reader->request->context, task, stack)) {
		*is_wanted = false;
		reader->unfinished--;
	}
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
	memory_gather(reader->jvm->memory, threads, reader->span_start, reader->span_bytes,
		      reader->spans, count);
	for (size_t i = 0; i < count; i++)
		for (int word = 0; word < ANCHOR_WORDS; word++)
			memcpy(&anchors[i][word],
			       (char *)reader->spans + i * reader->span_bytes +
				       reader->in_span[word],
			       WORD);
}

/* In a core file, the registers of a thread that runs Java code tell where its stack ends. */
static void add_registers(const struct reader *reader, const struct core_thread *dumped,
			  uint64_t stack_base, struct jgc_stack_head *head, __u64 *general)
{
	bool is_in_java =
		(int64_t)head->state == vmstructs_find(&reader->jvm->vmstructs, "_thread_in_Java");
	/* A stub sets the anchor's pc last. Far below the anchor, the thread has left that stub. */
	bool may_be_in_stub =
		!head->anchor.pc && head->anchor.sp - core_registers_of(dumped).sp <= STUB_BYTES;

	if (head->anchor.sp ? !may_be_in_stub : !is_in_java)
		return;

	struct core_registers at =
		head->anchor.sp
			? core_registers_of(dumped)
			: core_registers_before_signal(reader->jvm->memory, dumped, stack_base);

	head->registers = (struct jgc_frame){ at.pc, at.sp, at.fp };
	head->bytecode = at.bytecode;
	head->start = at.sp;
	memcpy(general, at.general, sizeof(at.general));
}

static struct jgc_stack_head head_of(const struct reader *reader, const struct task *task,
				     const uint64_t *anchor, __u64 *general)
{
	const struct thread *thread = task->detail;
	struct jgc_stack_head head = {
		.tid = task->inner_tid,
		.thread = thread->address,
		.state = (uint32_t)anchor[THREAD_STATE],
		.anchor = { anchor[ANCHOR_PC], anchor[ANCHOR_SP], anchor[ANCHOR_FP] },
		.start = anchor[ANCHOR_SP] - WORD,
	};

	if (thread->dumped)
		add_registers(reader, thread->dumped, anchor[STACK_BASE], &head, general);
	if (anchor[STACK_BASE] > head.start)
		head.length = min64(max64((int64_t)(anchor[STACK_BASE] - head.start), 0),
				    reader->request->most_bytes);
	return head;
}

static size_t words_for(const struct jgc_stack_head *head)
{
	return divide_up((int64_t)(sizeof(struct jgc_stack) + head->length), WORD);
}

/*
 * A thread's Java frames do not change while it is outside Java code. Returns how many of the
 * tasks it dealt with, which is at least one.
 */
static size_t read_batch(struct reader *reader, const struct task *const *tasks, size_t most)
{
	uint64_t threads[BATCH];
	uint64_t before[BATCH][ANCHOR_WORDS];
	uint64_t after[BATCH][ANCHOR_WORDS];
	struct jgc_stack_head heads[BATCH];
	__u64 general[BATCH][JGC_GENERAL_REGISTERS] = { 0 };
	struct jgc_stack *copies[BATCH];
	struct iovec local[BATCH];
	struct iovec remote[BATCH];
	size_t count = 0;
	size_t words = 0;

	for (size_t i = 0; i < most; i++)
		threads[i] = ((const struct thread *)tasks[i]->detail)->address;
	read_anchors(reader, threads, most, before);
	for (; count < most && words < BATCH_BYTES / WORD; count++) {
		heads[count] = head_of(reader, tasks[count], before[count], general[count]);
		words += words_for(&heads[count]);
	}
	if (!ARRAY_RESERVE(&reader->room, words)) {
		reader->lacks_memory = true;
		return count;
	}
	words = 0;
	for (size_t i = 0; i < count; words += words_for(&heads[i++])) {
		copies[i] = (struct jgc_stack *)&reader->room.items[words];
		copies[i]->head = heads[i];
		copies[i]->native[0] = 0;
		memcpy(copies[i]->general, general[i], sizeof(*general));
		local[i] = (struct iovec){ copies[i]->bytes, heads[i].length };
		remote[i] = (struct iovec){ (void *)heads[i].start, heads[i].length };
	}
	memory_read_pieces(reader->jvm->memory, local, remote, count);
	read_anchors(reader, threads, count, after);

	int64_t copied_ns = clock_ns(CLOCK_MONOTONIC);

	for (size_t i = 0; i < count; i++) {
		/* The code in a core file is never replaced, so a copy cannot go stale. */
		copies[i]->head.time_ns = reader->jvm->core ? INT64_MAX : copied_ns;
		if (before[i][STACK_BASE] && local[i].iov_len == remote[i].iov_len &&
		    !memcmp(before[i], after[i], sizeof(*before)))
			offer(reader, tasks[i], copies[i]);
	}
	return count;
}

static void read_waiting(struct reader *reader)
{
	const struct tasks *tasks = reader->tasks;

	for (size_t next = 0; next < tasks->count;) {
		const struct task *batch[BATCH];
		size_t count = 0;

		for (; next < tasks->count && count < BATCH; next++)
			if (reader->is_wanted[next] &&
			    ((const struct thread *)tasks->list[next].detail)->address)
				batch[count++] = &tasks->list[next];
		for (size_t done = 0; done < count;)
			done += read_batch(reader, batch + done, count - done);
	}
}

static void take_sample(void *context, const struct jgc_stack *stack, int64_t weight)
{
	struct reader *reader = context;
	const struct task *task = tasks_find(reader->tasks, (pid_t)stack->head.tid);

	(void)weight;
	if (task)
		offer(reader, task, stack);
}

static void drop_sample(void *context, const struct jgc_stack *stack, int64_t weight)
{
	(void)context, (void)stack, (void)weight;
}

static int prepare_sampler(struct reader *reader, struct stack_sampler *sampler,
			   struct fault *unsampled)
{
	if (!sampler->was_opened) {
		sampler->was_opened = true;
		sampler->cpu.with_natives = reader->request->with_natives;
		sampler->error = cpu_sampler_open(&sampler->cpu, reader->jvm, reader->tasks,
						  &sampler->fault);
	} else if (!sampler->error) {
		sampler->cpu.take = drop_sample;
		cpu_sampler_drain(&sampler->cpu);
		if (++sampler->uses % USES_BETWEEN_PURGES == 0)
			thread_map_replace(&sampler->cpu.program, reader->tasks);
	}
	sampler->cpu.take = take_sample;
	sampler->cpu.context = reader;
	if (sampler->error)
		*unsampled = sampler->fault;
	return sampler->error;
}

/* Without the sampler, a running thread can only be caught when it next calls out of Java code. */
static void read_running(struct reader *reader, struct fault *unsampled)
{
	const struct stack_request *request = reader->request;
	const struct tasks *tasks = reader->tasks;
	int64_t deadline_ns = clock_ns(CLOCK_MONOTONIC) + request->timeout_ns;
	struct stack_sampler own = { 0 };
	struct stack_sampler *sampler = request->sampler ?: &own;
	int error = prepare_sampler(reader, sampler, unsampled);

	for (size_t i = 0; !error && i < tasks->count; i++) {
		if (!reader->is_wanted[i])
			continue;
		thread_map_set(&sampler->cpu.program, &tasks->list[i]);
		error = cpu_sampler_attach(&sampler->cpu, &tasks->list[i], PERIOD_NS, false,
					   unsampled);
	}
	while (reader->unfinished && clock_ns(CLOCK_MONOTONIC) < deadline_ns) {
		usleep(2 * PERIOD_NS / MICROSECOND);
		if (request->next_pass)
			request->next_pass(request->context);
		if (!error)
			cpu_sampler_drain(&sampler->cpu);
		read_waiting(reader);
	}
	cpu_sampler_detach(&sampler->cpu);
	if (sampler == &own)
		cpu_sampler_close(&own.cpu);
}

int64_t thread_stacks_read(const struct stack_request *request, struct fault *unsampled)
{
	const struct tasks *tasks = &request->threads->tasks;
	struct reader *reader = calloc(1, sizeof(*reader));
	bool *is_wanted = calloc(tasks->count + 1, sizeof(*is_wanted));
	int64_t result = -ENOMEM;

	if (reader && is_wanted) {
		reader->request = request;
		reader->jvm = request->threads->jvm;
		reader->tasks = tasks;
		reader->is_wanted = is_wanted;
		for (size_t i = 0; i < tasks->count; i++) {
			const struct thread *thread = tasks->list[i].detail;

			is_wanted[i] = request->only	? request->only == &tasks->list[i]
				       : request->wants ? request->wants(request->context, i)
							: thread->address != 0;
			reader->unfinished += is_wanted[i];
		}
		find_span(reader, unwind_thread_offsets(reader->jvm));
		read_waiting(reader);
		if (reader->unfinished && request->timeout_ns && !reader->jvm->core)
			read_running(reader, unsampled);
		result = reader->lacks_memory ? -ENOMEM : reader->unfinished;
		free(reader->room.items);
	}
	free(is_wanted);
	free(reader);
	return result;
}
