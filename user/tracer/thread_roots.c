// SPDX-License-Identifier: MIT
#include "user/tracer/thread_roots.h"

#include <errno.h>
#include <pthread.h>

#include "user/probe/thread_stacks.h"
#include "user/tracer/stack_chunks.h"
#include "user/tracer/stack_roots.h"
#include "user/unwind/stack_search.h"

#define MOST_STACK_BYTES (256 * MB)
/*
 * A running thread is waited for in steps, as it may have ended instead. Where it cannot be
 * sampled it has to call out of Java code, and gets one short step.
 */
#define FIRST_STEP_NS (4 * MILLISECOND)
#define LONGEST_WAIT_NS SECOND
/* Copies that change or cannot be walked, after which a thread is scanned conservatively. */
#define MOST_ATTEMPTS 8
/* Of an innermost frame that has made no call, and so has left no return address. */
#define MOST_LEAF_FRAME_BYTES 512
#define SKIPPED (UINT8_MAX - 1)
#define DONE UINT8_MAX

struct thread_roots {
	/* The JVM, with a page cache that the tracer's threads do not share. */
	struct memory memory;
	struct memory *shared_memory;
	struct jvm jvm;
	pthread_mutex_t lock; /* of that and of the caches, while chunks are scanned */
	struct unwinder unwinder;
	struct frame_maps maps;
	struct stack_sampler sampler;
	struct stack_roots adder;
	ARRAY(uint8_t) attempts; /* by task */
	ARRAY(uint64_t) copy;
};

struct chunk_visitor {
	void (*found)(void *context, uint64_t target);
	void *context;
};

static ssize_t read_shared(const struct memory *memory, const struct iovec *local,
			   const struct iovec *remote, size_t count)
{
	const struct memory *shared = ((const struct thread_roots *)memory)->shared_memory;

	return shared->readv(shared, local, remote, count);
}

static bool can_unwind(const struct thread_roots *reader)
{
	return reader->jvm.processor->frames;
}

int thread_roots_open(struct thread_roots **opened, struct jvm *jvm, struct references *references,
		      const struct class_table *classes, struct fault *fault)
{
	struct thread_roots *reader = *opened = calloc(1, sizeof(*reader));

	if (!reader)
		return fail(fault, ENOMEM, "out of memory");
	pthread_mutex_init(&reader->lock, NULL);
	reader->memory.readv = read_shared;
	reader->shared_memory = jvm->memory;
	reader->jvm = *jvm;
	reader->jvm.memory = reader->jvm.vmstructs.memory = &reader->memory;
	unwinder_prepare(&reader->unwinder, &reader->jvm);
	frame_maps_init(&reader->maps, &reader->unwinder);
	reader->adder.scan =
		(struct root_scan){ &reader->jvm, references, classes, .maps = &reader->maps };
	reader->adder.threads = threads_open(&reader->jvm, false);
	if (reader->adder.threads)
		return 0;
	thread_roots_close(reader);
	*opened = NULL;
	return fail(fault, ESRCH, "JVM %s has ended", jvm->name);
}

void thread_roots_close(struct thread_roots *reader)
{
	if (!reader)
		return;
	if (reader->sampler.was_opened)
		cpu_sampler_close(&reader->sampler.cpu);
	threads_close(reader->adder.threads);
	stack_roots_free(&reader->adder);
	frame_maps_forget(&reader->maps);
	unwinder_free(&reader->unwinder);
	pthread_mutex_destroy(&reader->lock);
	free(reader->attempts.items);
	free(reader->copy.items);
	free(reader);
}

static void *room_for(struct thread_roots *reader, size_t bytes)
{
	bool has_room = ARRAY_RESERVE(&reader->copy, bytes / WORD + 1);

	reader->adder.lacks_memory |= !has_room;
	return has_room ? reader->copy.items : NULL;
}

static uint64_t thread_word(struct thread_roots *reader, uint64_t thread, const char *field)
{
	return vmstructs_follow(&reader->jvm.vmstructs, thread, field);
}

/* The copy, continued up to the stack's base. Its outer frames are the least likely to change. */
static const struct jgc_stack *complete(struct thread_roots *reader, const struct jgc_stack *part)
{
	const struct jgc_stack_head *head = &part->head;
	uint64_t length = thread_word(reader, head->thread, STACK_BASE_FIELD) - head->start;
	struct jgc_stack *whole = length > head->length && length <= MOST_STACK_BYTES
					  ? room_for(reader, sizeof(*whole) + length)
					  : NULL;

	if (!whole || !memory_read(&reader->memory, head->start + head->length,
				   whole->bytes + head->length, length - head->length))
		return part;
	memcpy(whole, part, sizeof(*part) + head->length);
	whole->head.length = length;
	return whole;
}

/* A thread may have run and come back to the same last frame while its stack was copied. */
static bool is_unchanged(struct thread_roots *reader, const struct jgc_stack *stack)
{
	const struct physical_frames *frames = &reader->adder.frames;
	uint64_t start = stack->head.start + WORD;
	uint64_t length =
		frames->list.count ? frames->list.items[frames->list.count - 1].at.sp - start : 0;
	void *again =
		length && length < stack->head.length - WORD ? room_for(reader, length) : NULL;

	return !again || (memory_read(&reader->memory, start, again, length) &&
			  !memcmp(again, stack->bytes + WORD, length));
}

/* Whatever lies above the frames that could be walked is scanned conservatively. */
static void add_unwalked(struct thread_roots *reader, const struct jgc_stack *stack)
{
	struct physical_frames *frames = &reader->adder.frames;
	uint64_t sp = frames->list.count ? frames->list.items[frames->list.count - 1].at.sp
					 : stack->head.start;
	struct physical_frame *rest = ARRAY_APPEND(&frames->list);

	if (rest)
		*rest = (struct physical_frame){ .at.sp = sp, .is_approximate = true };
	reader->adder.lacks_memory |=
		!rest ||
		(can_unwind(reader) && !stack_search_frames(&reader->unwinder, stack, sp, frames));
}

static void add_thread(struct thread_roots *reader, const struct task *task,
		       const struct jgc_stack *stack)
{
	struct stack_roots *adder = &reader->adder;
	const struct roots *roots = adder->roots;
	struct thread *thread = task->detail;
	size_t next = roots->list.count;

	adder->scan.stack = stack;
	stack_roots_add(adder, thread);
	while (next < roots->list.count &&
	       !heap_ranges_have(&adder->scan.ranges->young, roots->list.items[next].address))
		next++;
	thread->only_old_at_ns =
		next == roots->list.count && !stack->head.registers.pc && stack->head.anchor.sp
			? task->cpu_ns
			: 0;
}

static bool take_stack(void *context, const struct task *task, const struct jgc_stack *stack)
{
	struct thread_roots *reader = context;
	struct stack_roots *adder = &reader->adder;
	uint8_t *attempts = &reader->attempts.items[task - adder->threads->tasks.list];
	bool is_live = !reader->jvm.core;
	bool is_sample = is_live && stack->head.registers.pc;

	if (*attempts >= SKIPPED)
		return true;
	if (is_sample && stack->head.length == JGC_STACK_BYTES)
		stack = complete(reader, stack);
	adder->frames.list.count = 0;

	bool is_whole =
		can_unwind(reader) && unwind_frames(&reader->unwinder, stack, NULL, &adder->frames);

	if (!is_whole && !stack->head.length)
		return false;
	references_thread_colours(adder->scan.references, stack->head.thread, &adder->scan.colours);
	if (is_live && (is_sample ? !is_whole : !is_unchanged(reader, stack)) &&
	    ++*attempts < MOST_ATTEMPTS)
		return false;
	if (!is_whole)
		add_unwalked(reader, stack);
	add_thread(reader, task, stack);
	*attempts = DONE;
	return true;
}

static void next_pass(void *context)
{
	struct thread_roots *reader = context;

	reader->unwinder.code.round++;
}

/* With no registers, the stack's end is taken to be a little below its deepest chain of frames. */
static void add_unsampled(struct thread_roots *reader, const struct thread *thread)
{
	struct stack_roots *adder = &reader->adder;
	uint64_t base = thread_word(reader, thread->address, STACK_BASE_FIELD);
	int64_t size =
		known_or(plausible(thread_word(reader, thread->address, STACK_SIZE_FIELD)), 0);
	int64_t depth = stack_search_depth(&reader->unwinder, base, min64(size, MOST_STACK_BYTES));
	struct jgc_stack *stack = room_for(reader, sizeof(*stack) + depth);

	if (!stack)
		return;
	stack->head = (struct jgc_stack_head){ .thread = thread->address, .start = base - depth };
	references_thread_colours(adder->scan.references, thread->address, &adder->scan.colours);
	/* It has ended. */
	if (!memory_read(&reader->memory, stack->head.start, stack->bytes, depth))
		return;
	stack->head.length = depth;
	adder->frames.list.count = 0;
	add_unwalked(reader, stack);

	struct physical_frame *frames = adder->frames.list.items;

	if (adder->frames.list.count > 1)
		frames[0].at.sp = frames[1].at.sp - MOST_LEAF_FRAME_BYTES;
	adder->scan.stack = stack;
	stack_roots_add(adder, thread);
}

static bool is_wanted(const void *context, size_t task)
{
	const struct thread_roots *reader = context;
	const struct thread *thread = reader->adder.threads->tasks.list[task].detail;

	return thread->address && reader->attempts.items[task] < SKIPPED;
}

/* Returns how many threads are still wanted. */
static int64_t forget_ended(struct thread_roots *reader)
{
	const struct tasks *tasks = &reader->adder.threads->tasks;
	int64_t left = 0;
	char text[2];

	for (size_t i = 0; i < tasks->count; i++) {
		if (is_wanted(reader, i) && !reader->jvm.core &&
		    tasks_read(tasks, &tasks->list[i], "comm", text, sizeof(text)) <= 0)
			reader->attempts.items[i] = DONE;
		left += is_wanted(reader, i);
	}
	return left;
}

static int take_stacks(struct thread_roots *reader)
{
	struct fault unsampled;
	struct stack_request request = {
		.threads = reader->adder.threads,
		.wants = is_wanted,
		.most_bytes = MOST_STACK_BYTES,
		.timeout_ns = can_unwind(reader) ? FIRST_STEP_NS : 0,
		.take = take_stack,
		.next_pass = next_pass,
		.context = reader,
		.sampler = &reader->sampler,
	};

	for (;; request.timeout_ns *= 4) {
		if (thread_stacks_read(&request, &unsampled) < 0)
			return -ENOMEM;
		if (!forget_ended(reader) || !reader->sampler.was_opened || reader->sampler.error ||
		    request.timeout_ns >= LONGEST_WAIT_NS)
			return 0;
	}
}

static int begin(struct thread_roots *reader, const struct heap_ranges *ranges, struct fault *fault)
{
	struct stack_roots *adder = &reader->adder;
	const struct tasks *tasks = &adder->threads->tasks;

	if (threads_refresh(adder->threads))
		return fail(fault, ESRCH, "JVM %s has ended", reader->jvm.name);
	if (!ARRAY_RESERVE(&reader->attempts, tasks->count + 1))
		return fail(fault, ENOMEM, "out of memory");
	memset(reader->attempts.items, 0, tasks->count);
	reader->attempts.count = tasks->count;
	frame_maps_refresh(&reader->maps);
	adder->scan.ranges = ranges;
	adder->round++;
	return 0;
}

static int read_wanted(struct thread_roots *reader, struct roots *roots, struct fault *fault)
{
	struct stack_roots *adder = &reader->adder;
	const struct tasks *tasks = &adder->threads->tasks;

	adder->roots = roots;
	adder->lacks_memory = false;
	if (take_stacks(reader))
		adder->lacks_memory = true;
	for (size_t i = 0; !adder->lacks_memory && i < tasks->count; i++)
		if (is_wanted(reader, i)) {
			add_unsampled(reader, tasks->list[i].detail);
			reader->attempts.items[i] = DONE;
		}
	return adder->lacks_memory ? fail(fault, ENOMEM, "out of memory") : 0;
}

int thread_roots_read(struct thread_roots *reader, const struct heap_ranges *ranges,
		      struct roots *roots, struct fault *fault)
{
	return begin(reader, ranges, fault) ?: read_wanted(reader, roots, fault);
}

/* A collection reads every stack, so one that is in swap has been idle ever since the last. */
static void want_unless_swapped(struct thread_roots *reader, size_t task)
{
	const struct pagemap *swap = reader->adder.scan.swap;
	const struct thread *thread = reader->adder.threads->tasks.list[task].detail;
	uint64_t base = swap ? thread_word(reader, thread->address, STACK_BASE_FIELD) : 0;
	uint64_t sp = swap ? memory_pointer(&reader->memory,
					    thread->address +
						    unwind_thread_offsets(&reader->jvm).anchor_sp)
			   : 0;

	reader->attempts.items[task] =
		sp && base - sp <= MOST_STACK_BYTES && pagemap_has_swapped(swap, sp, base - sp)
			? DONE
			: 0;
}

int thread_roots_read_young(struct thread_roots *reader, const struct heap_ranges *ranges,
			    const struct pagemap *swap, struct roots *roots, struct fault *fault)
{
	const struct tasks *tasks = &reader->adder.threads->tasks;
	int error = begin(reader, ranges, fault);

	reader->adder.scan.trusts_new = true;
	reader->adder.scan.swap = swap;
	for (size_t i = 0; !error && i < tasks->count; i++) {
		const struct thread *thread = tasks->list[i].detail;

		if (thread->only_old_at_ns && thread->only_old_at_ns == tasks->list[i].cpu_ns)
			reader->attempts.items[i] = SKIPPED;
		else
			want_unless_swapped(reader, i);
	}
	error = error ?: read_wanted(reader, roots, fault);
	reader->adder.scan.trusts_new = false;
	return error;
}

int thread_roots_read_skipped(struct thread_roots *reader, struct roots *roots, struct fault *fault)
{
	for (size_t i = 0; i < reader->attempts.count; i++)
		if (reader->attempts.items[i] == SKIPPED)
			want_unless_swapped(reader, i);
	return read_wanted(reader, roots, fault);
}

static void report_target(void *context, struct root root)
{
	const struct chunk_visitor *visitor = context;

	visitor->found(visitor->context, root.address);
}

void thread_roots_of_chunk(struct thread_roots *reader, uint64_t address, const char *chunk,
			   size_t bytes, void (*found)(void *context, uint64_t target),
			   void *context)
{
	struct chunk_visitor visitor = { found, context };
	struct root_scan scan = reader->adder.scan;
	struct stack_chunk parsed;

	scan.found = report_target;
	scan.context = &visitor;
	if (!stack_chunks_parse(&parsed, &scan, address, chunk, bytes))
		return;
	if (parsed.bitmap) {
		stack_chunks_scan_bitmap(&scan, &parsed);
		return;
	}
	pthread_mutex_lock(&reader->lock);
	stack_chunks_scan_frames(&scan, &parsed);
	pthread_mutex_unlock(&reader->lock);
}
