// SPDX-License-Identifier: MIT
#include "user/collect/malloc_profiler.h"

#include "user/collect/malloc_checks.h"
#include "user/collect/malloc_estimate.h"
#include "user/probe/malloc_probes.h"
#include "user/unwind/unwind.h"
#include "user/util/system.h"

#define DRAIN_INTERVAL_NS (10 * MILLISECOND)
#define CHECKS_PER_DRAIN 16
#define LEAST_LISTING_INTERVAL_NS (500 * MILLISECOND)

static const enum memory_part parts[] = {
	[JGC_HEAP_BLOCK] = PART_MALLOC_USED,
	[JGC_MMAPPED_CHUNK] = PART_MALLOC_USED,
	[JGC_ANONYMOUS_MAPPING] = PART_OTHER,
	[JGC_FILE_MAPPING] = PART_FILES,
};

struct malloc_profiler {
	struct jvm *jvm;
	struct sink sink;
	int ticker;
	struct malloc_run run;
	int64_t first_allocated; /* of malloc, as measured; or UNKNOWN */
	struct threads *threads;
	int64_t listed_ns;
	struct malloc_probes probes;
	struct malloc_blocks blocks;
	size_t checked; /* blocks so far, in turn */
	struct pagemap pages;
	struct unwinder unwinder;
	struct call_tree trees[MEMORY_PARTS];
	struct call_tree frees; /* of blocks that were not sampled */
	struct frame frames[MOST_FRAMES];
};

/* The threads of a pool share their sites, so only a stack without Java frames has its name. */
static struct trace trace_of(struct malloc_profiler *profiler, const struct jgc_stack *stack,
			     const char *thread)
{
	struct trace trace = { profiler->frames, .tid = UNKNOWN, .name = thread };

	unwind(&profiler->unwinder, stack, &trace);
	for (size_t i = 0; i < trace.count; i++)
		if (trace.frames[i].kind == FRAME_JAVA)
			trace.name = "";
	return trace;
}

static void add_free(struct malloc_profiler *profiler, const struct jgc_malloc_event *event)
{
	struct trace trace = trace_of(profiler, (const void *)(event + 1), event->name);
	struct call_node *node = call_tree_add(&profiler->frees, &trace);

	if (node)
		node->samples += (int64_t)event->weight * JGC_FREES_PER_STACK / JGC_WEIGHT_ONE;
}

static void take_event(void *context, const struct jgc_malloc_event *event)
{
	struct malloc_profiler *profiler = context;

	if (!event->address && event->sampling_bytes &&
	    !malloc_blocks_has(&profiler->blocks, event->released))
		add_free(profiler, event);
	malloc_blocks_take(&profiler->blocks, event);
}

/* A block that is being resized looks freed until that event is drained, so it gets a second look.
 */
static void check(struct malloc_profiler *profiler, struct malloc_block *block)
{
	if (block->freed_ns ||
	    !malloc_checks_is_freed(profiler->jvm->memory, &profiler->pages, block))
		return;
	if (!block->was_just_resized)
		malloc_blocks_mark_freed(&profiler->blocks, block, clock_ns(CLOCK_MONOTONIC));
	block->was_just_resized = false;
}

static void locate(void *context, struct malloc_block *block)
{
	struct malloc_profiler *profiler = context;

	check(profiler, block);
	if (block->freed_ns)
		return;

	struct trace trace = trace_of(profiler, block->stack, block->thread);

	/* The probe may be in a function that the one that was called has jumped to. */
	if (trace.count && trace.frames[0].kind == FRAME_NATIVE)
		trace.frames[0].name = malloc_probes_function(&profiler->probes, block->cookie);
	block->site = call_tree_add(&profiler->trees[parts[block->kind]], &trace);
	profiler->blocks.lost += !block->site;
}

/* A thread that the probes do not know yet still has its frames, but from a longer copy. */
static void list_threads(struct malloc_profiler *profiler)
{
	if (clock_ns(CLOCK_MONOTONIC) < profiler->listed_ns + LEAST_LISTING_INTERVAL_NS ||
	    !threads_have_changed(profiler->threads))
		return;
	if (!threads_refresh(profiler->threads))
		thread_map_replace(&profiler->probes.program, &profiler->threads->tasks);
	profiler->listed_ns = clock_ns(CLOCK_MONOTONIC);
}

void malloc_profiler_pump(struct malloc_profiler *profiler)
{
	struct malloc_blocks *blocks = &profiler->blocks;

	if (!ticker_clear(profiler->ticker))
		return;
	unwinder_refresh(&profiler->unwinder);
	malloc_probes_drain(&profiler->probes);
	malloc_blocks_settle(blocks, clock_ns(CLOCK_MONOTONIC) - SETTLING_NS, locate, profiler);
	list_threads(profiler);
	for (int64_t left = min64(CHECKS_PER_DRAIN, (int64_t)blocks->settled.count); left; left--)
		check(profiler, blocks->settled.items[profiler->checked++ % blocks->settled.count]);
}

void malloc_profiler_take_reading(struct malloc_profiler *profiler,
				  const struct memory_parts *memory)
{
	int64_t allocated = known_or(memory->malloc.allocated, memory->parts[PART_MALLOC_USED]);

	profiler->first_allocated = known_or(profiler->first_allocated, allocated);
	profiler->run.growth = known_excess(allocated, profiler->first_allocated);
}

int malloc_profiler_fd(const struct malloc_profiler *profiler)
{
	return profiler->ticker;
}

static void weigh(const struct malloc_profiler *profiler, struct malloc_block *block)
{
	double scale = malloc_probes_scale(
		&profiler->probes, block->kind == JGC_HEAP_BLOCK ? JGC_MALLOC_SET : JGC_MMAP_SET);

	block->weight *= scale;
	block->bytes *= scale;
	if (parts[block->kind] != PART_MALLOC_USED && !block->freed_ns)
		block->bytes *= malloc_checks_resident_share(&profiler->pages, block);
}

static void send_sites(struct malloc_profiler *profiler, struct malloc_sampling *sampling)
{
	struct malloc_blocks *blocks = &profiler->blocks;
	struct observation stamp = jvm_stamp(profiler->jvm, OBSERVED_CALL);

	profiler->run.ended_ns = clock_ns(CLOCK_MONOTONIC);
	malloc_probes_finish(&profiler->probes, sampling);
	profiler->run.most_slowdown = malloc_probes_most_slowdown(&profiler->probes);
	if (profiler->probes.sets[JGC_MALLOC_SET].has_missed_frees)
		profiler->run.frees = &profiler->frees;
	malloc_blocks_settle(blocks, profiler->run.ended_ns - SETTLING_NS, locate, profiler);
	for (size_t i = 0; i < blocks->settled.count; i++) {
		check(profiler, blocks->settled.items[i]);
		weigh(profiler, blocks->settled.items[i]);
	}
	sampling->undecided = malloc_estimate(blocks, &profiler->run);
	sampling->lost += blocks->lost;
	for (enum memory_part part = 0; part < MEMORY_PARTS; part++)
		call_tree_send_part(&profiler->trees[part], &stamp, part, profiler->sink);
}

void malloc_profiler_close(struct malloc_profiler *profiler, struct malloc_sampling *sampling)
{
	if (!profiler)
		return;
	if (sampling)
		send_sites(profiler, sampling);
	malloc_probes_close(&profiler->probes);
	malloc_blocks_free(&profiler->blocks);
	for (enum memory_part part = 0; part < MEMORY_PARTS; part++)
		call_tree_free(&profiler->trees[part]);
	call_tree_free(&profiler->frees);
	unwinder_free(&profiler->unwinder);
	threads_close(profiler->threads);
	pagemap_close(&profiler->pages);
	close_fd(&profiler->ticker);
	free(profiler);
}

int malloc_profiler_open(struct malloc_profiler **opened, struct jvm *jvm,
			 enum attach_method attach_method, struct sink sink, struct fault *fault)
{
	struct malloc_profiler *profiler = calloc(1, sizeof(*profiler));

	*opened = NULL;
	if (!profiler)
		return fail(fault, ENOMEM, "out of memory");
	profiler->jvm = jvm;
	profiler->sink = sink;
	profiler->first_allocated = profiler->run.growth = UNKNOWN;
	profiler->ticker = ticker_open(DRAIN_INTERVAL_NS);
	profiler->probes = (struct malloc_probes){ take_event, profiler };
	profiler->threads = threads_open(jvm, false);

	int error = unwinder_init(&profiler->unwinder, jvm, fault);

	if (!pagemap_open(&profiler->pages, &jvm->process) && !error)
		error = fail(fault, EPERM, NO_MEMORY_ACCESS, jvm->process.pid);
	if (!error && (!profiler->threads || threads_refresh(profiler->threads)))
		error = fail(fault, ESRCH, "process %d has ended", jvm->process.pid);
	error = error
			?: malloc_probes_open(&profiler->probes, jvm, &profiler->threads->tasks,
					      attach_method, fault);
	profiler->run.began_ns = clock_ns(CLOCK_MONOTONIC);
	if (error)
		malloc_profiler_close(profiler, NULL);
	else
		*opened = profiler;
	return error;
}
