// SPDX-License-Identifier: MIT
#include "user/tracer/young_tracer.h"

#include <math.h>

#include "user/heap/young_state.h"
#include "user/tracer/shared_targets.h"
#include "user/tracer/vm_roots.h"
#include "user/tracer/young_estimate.h"
#include "user/tracer/young_holder.h"
#include "user/util/system.h"

#define LEAST_STEP_NS (4 * MILLISECOND)

struct young_tracer {
	struct jvm *jvm;
	struct references references;
	struct young_state_reader *state;
	struct heap_moves *moves;
	struct heap_access access;
	struct heap_ranges ranges;
	struct java_classes classes;
	struct class_table *table;
	struct vm_roots *vm;
	struct thread_roots *threads;
	struct roots roots;
	struct old_to_young *old;
	struct old_references entries; /* from old, and then the roots, which have no object */
	size_t first_local;	       /* of the entries */
	struct object_parser parser;
	struct young_pages pages;
	struct young_estimate estimate;
	struct young_holder *holder;
};

static int64_t cpu_ns(void)
{
	return clock_ns(CLOCK_THREAD_CPUTIME_ID);
}

/* Reading the roots may have used up the budget, and would be in vain without a little more. */
static int64_t extended(int64_t deadline_ns)
{
	return max64(deadline_ns, cpu_ns() + LEAST_STEP_NS);
}

static int open_readers(struct young_tracer *tracer, struct fault *fault)
{
	struct references *references = &tracer->references;
	struct jvm *jvm = tracer->jvm;

	tracer->state = young_state_open(jvm);
	if (!tracer->state || !references_init(references, jvm))
		return fail(fault, ENOTSUP, "cannot read the young generation of JVM %s",
			    jvm->name);
	return heap_moves_open(&tracer->moves, references, fault)
		?: class_table_open(&tracer->table, references, &tracer->classes, fault)
		?: vm_roots_open(&tracer->vm, references, tracer->table, fault)
		?: thread_roots_open(&tracer->threads, jvm, references, tracer->table, fault)
		?: old_to_young_open(&tracer->old, references, tracer->table, &tracer->classes, fault);
}

int young_tracer_open(struct young_tracer **opened, struct jvm *jvm, struct workspace *workspace,
		      struct fault *fault)
{
	struct young_tracer *tracer = calloc(1, sizeof(*tracer));

	*opened = NULL;
	if (!tracer)
		return fail(fault, ENOMEM, "out of memory");
	tracer->jvm = jvm;
	tracer->holder = young_holder_open(workspace);

	int error =
		tracer->holder ? open_readers(tracer, fault) : fail(fault, ENOMEM, "out of memory");

	heap_access_init(&tracer->access, jvm, tracer->moves);
	tracer->parser = (struct object_parser){ &tracer->references, tracer->table,
						 &tracer->classes, tracer->threads };
	tracer->pages = (struct young_pages){ workspace, &tracer->access, &tracer->ranges,
					      &tracer->parser, heap_layout_range(jvm) };
	if (error)
		young_tracer_close(tracer);
	else
		*opened = tracer;
	return error;
}

void young_tracer_close(struct young_tracer *tracer)
{
	if (!tracer)
		return;
	if (tracer->holder)
		young_holder_close(tracer->holder);
	young_pages_free(&tracer->pages);
	free(tracer->parser.edges.items);
	free(tracer->estimate.by_entry.items);
	free(tracer->entries.list.items);
	if (tracer->old)
		old_to_young_close(tracer->old);
	roots_free(&tracer->roots);
	thread_roots_close(tracer->threads);
	vm_roots_close(tracer->vm);
	class_table_close(tracer->table);
	java_classes_free(&tracer->classes);
	heap_ranges_free(&tracer->ranges);
	heap_access_close(&tracer->access);
	if (tracer->moves)
		tracer->moves->close(tracer->moves);
	if (tracer->state)
		young_state_close(tracer->state);
	free(tracer);
}

static bool add_root(struct young_tracer *tracer, uint64_t address)
{
	return !heap_ranges_have(&tracer->ranges.young, address) ||
	       ARRAY_PUSH(&tracer->entries.list, (struct old_reference){ 0, 0, address, 1 });
}

/* A young collection unloads no class, so whatever classes and loaders hold is a root. */
static int add_roots(struct young_tracer *tracer)
{
	const struct roots *roots = &tracer->roots;
	bool ok = true;

	for (size_t i = 0; ok && i < roots->links.count; i++)
		ok = add_root(tracer, roots->links.items[i].to);
	tracer->first_local = tracer->entries.list.count;
	for (size_t i = 0; ok && i < roots->list.count; i++) {
		ok = add_root(tracer, roots->list.items[i].address);
		if (roots->list.items[i].thread == NO_THREAD)
			tracer->first_local = tracer->entries.list.count;
	}
	return ok ? 0 : -ENOMEM;
}

/* Stacks were guessed at while eden grew, so some roots lead where there is nothing yet. */
static void drop_unused_roots(struct young_tracer *tracer)
{
	struct roots *roots = &tracer->roots;
	size_t kept = 0;

	for (size_t i = 0; i < roots->list.count; i++)
		if (roots->list.items[i].thread == NO_THREAD ||
		    heap_ranges_have(&tracer->ranges.used, roots->list.items[i].address))
			roots->list.items[kept++] = roots->list.items[i];
	roots->list.count = kept;
}

static int read_roots(struct young_tracer *tracer, struct young_state *state, struct fault *fault)
{
	const struct pagemap *swap =
		tracer->access.pages.pagemap >= 0 ? &tracer->access.pages : NULL;

	roots_free(&tracer->roots);

	int error = heap_moves_read(tracer->moves, &tracer->ranges)
		?: class_table_refresh(tracer->table, fault)
		?: vm_roots_read(tracer->vm, &tracer->roots, fault)
		?: thread_roots_read_young(tracer->threads, &tracer->ranges, swap, &tracer->roots, fault);

	if (error)
		return error;
	if (!young_state_read(tracer->state, state) || !heap_access_holds(&tracer->access))
		return -EAGAIN;
	vm_roots_skip_archive(tracer->vm);
	error = heap_moves_read(tracer->moves, &tracer->ranges);
	drop_unused_roots(tracer);
	return error;
}

static int read_entries(struct young_tracer *tracer, int64_t deadline_ns)
{
	int64_t budget_ns = (extended(deadline_ns) - cpu_ns()) / 2;

	return old_to_young_read(tracer->old, &tracer->access, &tracer->ranges, budget_ns, &tracer->entries)
		?: shared_targets_drop_copies(&tracer->entries, &tracer->access, &tracer->parser)
		?: add_roots(tracer);
}

static int trace(struct young_tracer *tracer, int64_t deadline_ns, struct lookahead *look,
		 struct fault *fault)
{
	struct young_estimate *estimate = &tracer->estimate;
	int error = read_roots(tracer, &look->traced, fault) ?: read_entries(tracer, deadline_ns)
		?: young_pages_begin(&tracer->pages)
		?: young_estimate_make(&tracer->pages, &tracer->entries, tracer->first_local, extended(deadline_ns), estimate);

	if (error)
		return error;
	for (int part = 0; part < EDEN_PARTS; part++)
		look->live_eden[part] = llround(estimate->live.eden[part]);
	look->live_survivors.known = true;
	for (int age = 0; age < AGES; age++)
		look->live_survivors.bytes[age] = llround(estimate->live.survivors[age]);
	look->error = llround(sqrt(estimate->variance));
	look->is_lower_bound =
		estimate->is_lower_bound || tracer->pages.met_unread || tracer->entries.is_partial;
	young_state_read_pinned(tracer->state, &look->traced);
	if (!young_state_read(tracer->state, &look->latest))
		return -EAGAIN;
	look->latest.pinned = look->traced.pinned;
	return 0;
}

int young_tracer_look(struct young_tracer *tracer, int64_t budget_ns, struct lookahead *look,
		      struct fault *fault)
{
	struct heap_access *access = &tracer->access;
	int64_t started_ns = clock_ns(CLOCK_MONOTONIC);
	int64_t started_cpu_ns = cpu_ns();

	*look = (struct lookahead){ .held.bytes = UNKNOWN };
	tracer->estimate.by_entry.count = 0;
	fault->text[0] = 0;
	heap_access_notice_swap(access);
	access->epoch = tracer->moves->epoch(tracer->moves, tracer->jvm->memory);

	int error = access->epoch.is_moving
			    ? -EAGAIN
			    : trace(tracer, started_cpu_ns + budget_ns, look, fault);

	look->duration_ns = clock_ns(CLOCK_MONOTONIC) - started_ns;
	look->cpu_ns = cpu_ns() - started_cpu_ns;
	if (!known(tracer->moves->epoch(tracer->moves, tracer->jvm->memory).moves))
		return fail(fault, ESRCH, "JVM %s has ended", tracer->jvm->name);
	if (error == -EAGAIN || !heap_access_holds(access))
		return -EAGAIN;
	if (error && !fault->text[0])
		return fail(fault, -error, "cannot trace the young generation of JVM %s: %s",
			    tracer->jvm->name, strerror(-error));
	return error;
}

void young_tracer_name_holder(struct young_tracer *tracer, int64_t budget_ns, struct held *held)
{
	struct heap_view heap = { &tracer->access, &tracer->ranges, &tracer->parser,
				  &tracer->roots };
	ARRAY(struct young_entry) entries = { 0 };
	struct fault ignored;

	for (size_t i = 0; i < tracer->estimate.by_entry.count; i++) {
		const struct old_reference *entry = &tracer->entries.list.items[i];
		int64_t bytes = llround(tracer->estimate.by_entry.items[i]);

		if (bytes && !ARRAY_PUSH(&entries, (struct young_entry){ entry->object, entry->slot,
									 entry->target, bytes }))
			break;
	}
	/* The holder of an old object may be a thread that has nothing in young. */
	if (heap_access_holds(&tracer->access))
		thread_roots_read_skipped(tracer->threads, &tracer->roots, &ignored);
	young_holder_name(tracer->holder, &heap, entries.items, entries.count, budget_ns, held);
	free(entries.items);
}
