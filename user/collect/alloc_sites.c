// SPDX-License-Identifier: MIT
#include "user/collect/alloc_sites.h"

#include "model/analysis/call_tree.h"
#include "user/collect/alloc_loops.h"
#include "user/heap/objects.h"
#include "user/probe/watchpoint.h"
#include "user/unwind/unwind.h"
#include "user/util/system.h"

#define RUN_INTERVAL_NS (250 * MILLISECOND)
#define MOST_KEPT_NODES (MOST_NODES / 3)

struct alloc_sites {
	const struct jvm *jvm;
	struct alloc_probes *probes;
	struct unwinder unwinder;
	struct frame frames[MOST_FRAMES];
	struct call_tree seen;	   /* a site is one of its nodes */
	struct class_sum *earlier; /* the samples of earlier intervals, and of runs */
	struct call_tree sent;
	struct alloc_loops loops;
	/* The thread of the latest sample, whose next allocations are the next run */
	int64_t tid;
	uint64_t thread;
	struct watchpoint watchpoint;
	int64_t watched_ns;
	struct objects objects;
	struct class_sum *names; /* of the run's classes */
	/* In a run, the key of the last allocation has a site without its class. */
	struct allocation run[WATCHPOINT_HITS];
	size_t run_count;
	struct jgc_watch_event last;
	struct jgc_stack *copy;
};

static struct call_node *add_stack(struct alloc_sites *sites, const struct jgc_stack *stack,
				   const char *class)
{
	struct trace trace = { sites->frames, .name = "", .class = class };

	unwind(&sites->unwinder, stack, &trace);
	return call_tree_add(&sites->seen, &trace);
}

void alloc_sites_watch_next(struct alloc_sites *sites, int64_t tid, uint64_t thread)
{
	sites->tid = tid;
	sites->thread = thread;
}

int64_t alloc_sites_locate(struct alloc_sites *sites, const struct jgc_stack *stack, int64_t tid,
			   const char *class)
{
	alloc_sites_watch_next(sites, tid, stack->head.thread);
	return (intptr_t)add_stack(sites, stack, class);
}

/* The stack that the allocation would have had if it had not fitted the TLAB; or NULL. */
static const struct jgc_stack *as_on_slow_path(struct alloc_sites *sites,
					       const struct jgc_stack *stack)
{
	const struct jgc_frame *at = &stack->head.registers;
	const struct blob *blob = code_cache_find(&sites->unwinder.code, at->pc);

	if (!blob || blob->kind != BLOB_COMPILED)
		return stack;

	uint64_t pc =
		sites->jvm->processor->frames->slow_path_return(sites->jvm->memory, blob, at->pc);

	memcpy(sites->copy, stack, sizeof(*stack) + stack->head.length);
	sites->copy->head.anchor = (struct jgc_frame){ pc, at->sp, at->fp };
	return pc ? sites->copy : NULL;
}

static bool add_class(struct alloc_sites *sites, struct allocation *allocation, const void *header)
{
	uint64_t address = objects_class(&sites->objects, header);
	const struct class_sum *class = class_lookup(&sites->names, sites->jvm, 0, address);
	struct trace trace = { sites->frames };

	if (!class || !class->name[0])
		return false;
	call_tree_trace((struct call_node *)allocation->key.group, &trace);
	trace.class = class->name;
	allocation->key.class = address;
	allocation->key.group = (intptr_t)call_tree_add(&sites->seen, &trace);
	class_histogram_add(&sites->earlier, allocation->key, "", allocation->bytes);
	return true;
}

static void end_run(struct alloc_sites *sites)
{
	if (sites->run_count)
		alloc_loops_take(&sites->loops, sites->run, sites->run_count - 1);
	sites->run_count = 0;
}

/* A run ends at a collection, and where an allocation is missing, as one outside the TLAB is. */
static void take_allocation(void *context, const struct jgc_watch_event *event)
{
	struct alloc_sites *sites = context;
	size_t count = sites->run_count;
	int64_t bytes = plausible(event->bytes);

	if (count && (count == COUNT(sites->run) || event->collections != sites->last.collections ||
		      event->allocated != sites->last.allocated + event->bytes ||
		      !add_class(sites, &sites->run[count - 1], event->previous_header)))
		end_run(sites);

	const struct jgc_stack *stack = as_on_slow_path(sites, (const void *)(event + 1));
	struct call_node *site = stack ? add_stack(sites, stack, NULL) : NULL;

	if (!site || !known(bytes))
		return;
	sites->last = *event;
	sites->run[sites->run_count++] =
		(struct allocation){ class_key_of(0, (intptr_t)site, bytes), bytes };
}

static void end_watching(struct alloc_sites *sites)
{
	watchpoint_clear(&sites->watchpoint);
	watchpoint_drain(&sites->watchpoint);
	end_run(sites);
	if (sites->names)
		alloc_loops_age(&sites->loops);
	class_histogram_free(&sites->names);
}

void alloc_sites_pump(struct alloc_sites *sites)
{
	int64_t now_ns = clock_ns(CLOCK_MONOTONIC);

	unwinder_refresh(&sites->unwinder);
	watchpoint_drain(&sites->watchpoint);
	if (!sites->thread || now_ns < sites->watched_ns + RUN_INTERVAL_NS ||
	    sites->probes->config.sampling_bytes)
		return;
	end_watching(sites);
	sites->watched_ns = now_ns;
	if (watchpoint_has_credit(&sites->watchpoint) &&
	    !watchpoint_set(&sites->watchpoint, (pid_t)sites->tid, sites->thread))
		sites->thread = 0;
}

static void add_bytes(struct alloc_sites *sites, const struct trace *trace, int64_t bytes)
{
	struct call_node *node = call_tree_add(&sites->sent, trace);

	if (node)
		add_known(&node->bytes, bytes);
}

static struct class_key group_of(const struct class_sum *sum, bool by_size)
{
	return (struct class_key){ sum->key.class, 0, by_size ? sum->key.size : 0 };
}

/* Takes the bytes of each class that has samples, and divides them among those samples' sites. */
static void divide(struct alloc_sites *sites, struct class_sum *classes,
		   const struct class_sum *samples, bool by_size)
{
	struct class_sum *groups = NULL;
	struct division *group;

	for (struct class_sum *class = classes; class; class = class->hh.next)
		if (class->bytes)
			class_histogram_add_weight(&groups, group_of(class, by_size), 0);
	for (const struct class_sum *sum = samples; sum; sum = sum->hh.next)
		if (sum->key.group &&
		    (group = class_histogram_division(groups, group_of(sum, by_size))))
			add_known(&group->weights, sum->bytes);
	for (struct class_sum *class = classes; class; class = class->hh.next) {
		group = class_histogram_division(groups, group_of(class, by_size));
		if (group && group->weights) {
			add_known(&group->amount, class->bytes);
			class->bytes = 0;
		}
	}
	for (const struct class_sum *sum = samples; sum; sum = sum->hh.next) {
		struct trace trace = { sites->frames };

		group = class_histogram_division(groups, group_of(sum, by_size));

		int64_t bytes = sum->key.group && group ? division_next(group, sum->bytes) : 0;

		if (!bytes)
			continue;
		call_tree_trace((struct call_node *)sum->key.group, &trace);
		add_bytes(sites, &trace, bytes);
	}
	class_histogram_free(&groups);
}

void alloc_sites_send(struct alloc_sites *sites, struct class_sum *classes,
		      struct class_sum **samples, const struct observation *stamp, struct sink sink)
{
	end_watching(sites);
	alloc_loops_correct(&sites->loops, samples);
	divide(sites, classes, *samples, true);
	divide(sites, classes, sites->earlier, true);
	divide(sites, classes, *samples, false);
	divide(sites, classes, sites->earlier, false);
	for (const struct class_sum *class = classes; class; class = class->hh.next)
		if (class->bytes)
			add_bytes(sites,
				  &(struct trace){ .truncated = true,
						   .name = "",
						   .class = class->name[0] ? class->name : NULL },
				  class->bytes);
	class_histogram_merge(&sites->earlier, *samples);
	call_tree_send(&sites->sent, stamp, PROFILE_ALLOCATION, sink);
	call_tree_free(&sites->sent);
}

static void forget(struct alloc_sites *sites)
{
	call_tree_free(&sites->seen);
	class_histogram_free(&sites->earlier);
	alloc_loops_free(&sites->loops);
}

bool alloc_sites_trim(struct alloc_sites *sites)
{
	if (HASH_COUNT(sites->seen.nodes) <= MOST_KEPT_NODES)
		return false;
	end_watching(sites);
	forget(sites);
	return true;
}

int alloc_sites_open(struct alloc_sites **opened, struct jvm *jvm, struct alloc_probes *probes,
		     struct fault *fault)
{
	struct alloc_sites *sites = calloc(1, sizeof(*sites));

	if (!sites)
		return fail(fault, ENOMEM, "out of memory");
	sites->jvm = jvm;
	sites->probes = probes;
	sites->seen.merges_threads = sites->sent.merges_threads = true;
	sites->watchpoint = (struct watchpoint){ take_allocation, sites };
	sites->copy = malloc(sizeof(*sites->copy) + JGC_STACK_BYTES);

	int error = watchpoint_open(&sites->watchpoint, probes, fault)
			    ?: unwinder_init(&sites->unwinder, jvm, fault);

	if (!error && (!sites->copy || !objects_init(&sites->objects, jvm, NULL, 0)))
		error = fail(fault, ENOTSUP, "cannot read the objects of JVM %d", jvm->process.pid);
	if (error)
		alloc_sites_close(sites);
	else
		*opened = sites;
	return error;
}

void alloc_sites_close(struct alloc_sites *sites)
{
	if (!sites)
		return;
	watchpoint_close(&sites->watchpoint);
	unwinder_free(&sites->unwinder);
	forget(sites);
	class_histogram_free(&sites->names);
	free(sites->copy);
	free(sites);
}
