// SPDX-License-Identifier: MIT
#include "user/tracer/stack_roots.h"

#include "model/text.h"
#include "user/threads/monitors.h"
#include "user/tracer/backing_arrays.h"
#include "user/tracer/frame_roots.h"
#include "user/tracer/thread_handles.h"

static void add_root(void *context, struct root root)
{
	struct stack_roots *adder = context;

	adder->lacks_memory |= !roots_add(adder->roots, root);
}

static void add_frame(struct stack_roots *adder, const struct frame_scope *scope)
{
	const struct java_method *method = scope->method;
	struct root_frame *frame = ARRAY_APPEND(&adder->roots->frames);

	if (frame)
		*frame = (struct root_frame){ strdup(method->name),
					      *method->file ? strdup(method->file) : NULL,
					      scope->line };
	adder->lacks_memory |= !frame || !frame->method;
}

/* Returns the first frame that is the carrier's, if a virtual thread is mounted. */
static uint32_t add_frames(struct stack_roots *adder, bool is_carrier)
{
	const struct roots *roots = adder->roots;
	uint32_t first_own = roots->frames.count;

	for (size_t i = 0; i < adder->frames.list.count; i++) {
		struct frame_map *map =
			frame_maps_find(adder->scan.maps, &adder->frames.list.items[i]);

		adder->notes.items[i] = (struct frame_note){ map, roots->frames.count };
		for (size_t scope = 0; map && scope < map->scope_count; scope++) {
			if (is_carrier &&
			    !strcmp(map->scopes[scope].method->name, CONTINUATION_RUN))
				first_own = roots->frames.count;
			add_frame(adder, &map->scopes[scope]);
		}
	}
	return first_own;
}

static uint32_t add_thread(struct stack_roots *adder, struct root_thread thread, const char *name)
{
	uint32_t index = adder->roots->threads.count;
	struct root_thread *added = ARRAY_APPEND(&adder->roots->threads);

	adder->lacks_memory |= !added;
	if (!added)
		return NO_THREAD;
	*added = thread;
	TEXT_COPY(added->name, name);
	add_root(adder, (struct root){ thread.address, ROOT_THREAD, index, NO_FRAME });
	return index;
}

/* A frame with no method of its own, such as a stub's, counts as its caller. */
static void scan_frame(struct stack_roots *adder, size_t index, uint32_t thread)
{
	struct root_scan *scan = &adder->scan;
	const struct physical_frame *frame = &adder->frames.list.items[index];
	const struct frame_note *note = &adder->notes.items[index];
	bool is_running = scan->stack->head.registers.pc && !adder->frames.list.items->is_anchored;

	scan->root = (struct root){
		.kind = ROOT_LOCAL,
		.thread = thread,
		.frame = note->first_frame < adder->roots->frames.count ? note->first_frame
									: NO_FRAME,
	};
	/* To the JVM, an interpreted callee's locals are part of the frame. */
	scan->frame_sp = index && frame[-1].method ? frame[-1].at.fp + 2 * WORD : frame->at.sp;
	frame_roots_scan(scan, &adder->frames, index, note->map, is_running);
	scan->frame_sp = 0;
	scan->root.kind = ROOT_VM;
	if (note->map && note->map->visited != adder->round) {
		note->map->visited = adder->round;
		frame_roots_scan_mirrors(scan, note->map);
		if (frame->blob)
			frame_roots_scan_constants(scan, frame->blob);
	}
	if (frame->anchor)
		thread_handles_scan_entry(scan, frame);
}

static void scan_handles(struct stack_roots *adder, const struct thread *thread, uint32_t index)
{
	const struct root_thread *owner = &adder->roots->threads.items[index];

	adder->scan.root =
		(struct root){ .thread = index,
			       .frame = owner->frame_count ? owner->first_frame : NO_FRAME };
	thread_handles_scan(&adder->scan, thread->address);
	add_root(adder, (struct root){ threads_object(adder->threads, thread->address,
						      "JavaThread::_scopedValueCache"),
				       ROOT_VM, index, NO_FRAME });
}

/* The JavaThread of one that has just ended is freed memory. Until then its object points to it. */
static bool is_alive(const struct stack_roots *adder, const struct thread *thread, uint64_t object)
{
	return heap_ranges_have(&adder->scan.ranges->used, object) &&
	       memory_pointer(adder->scan.jvm->memory, object + adder->threads->self_offset) ==
		       thread->address;
}

void stack_roots_add(struct stack_roots *adder, const struct thread *thread)
{
	struct roots *roots = adder->roots;
	uint64_t object = threads_object(adder->threads, thread->address, "JavaThread::_threadObj");
	uint64_t mounted = threads_object(adder->threads, thread->address, "JavaThread::_vthread");
	bool is_carrier = mounted && mounted != object;
	uint32_t first = roots->frames.count;

	if (!adder->frames.list.count && !is_alive(adder, thread, object))
		return;
	adder->scan.found = add_root;
	adder->scan.context = adder;
	adder->scan.guesses = 0;
	adder->lacks_memory |= !ARRAY_RESERVE(&adder->notes, adder->frames.list.count);
	if (adder->lacks_memory)
		return;

	uint32_t first_own = add_frames(adder, is_carrier);
	uint32_t own =
		add_thread(adder,
			   (struct root_thread){ object, .first_frame = first_own,
						 .frame_count = roots->frames.count - first_own },
			   thread->name);
	uint32_t innermost = own;

	if (is_carrier) {
		struct trace trace = { 0 };

		monitors_describe(adder->threads, thread, &trace);
		innermost = add_thread(adder,
				       (struct root_thread){ mounted, .first_frame = first,
							     .frame_count = first_own - first },
				       trace.virtual_thread);
	}
	if (adder->lacks_memory)
		return;

	size_t first_local = roots->list.count;

	for (size_t i = adder->frames.list.count; i--;)
		scan_frame(adder, i,
			   adder->notes.items[i].first_frame < first_own ? innermost : own);
	if (adder->scan.guesses)
		backing_arrays_drop(&adder->scan, roots, first_local);
	scan_handles(adder, thread, innermost);
	roots->conservative_threads += adder->scan.guesses > 0;
}

void stack_roots_free(struct stack_roots *adder)
{
	free(adder->frames.list.items);
	free(adder->notes.items);
}
