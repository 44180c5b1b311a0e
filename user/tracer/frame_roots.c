// SPDX-License-Identifier: MIT
#include "user/tracer/frame_roots.h"

/* A BasicObjectLock: the displaced header, and then the object. */
#define MONITOR_BYTES (2 * WORD)
#define CONSTANTS_PER_READ 64

struct frame_view {
	struct root_scan *scan;
	const struct frame_ops *ops;
	const struct physical_frame *frame;
	const struct physical_frame *callee; /* or NULL */
	const struct frame_map *map;
	uint64_t end;
	bool has_registers;
};

static uint64_t word_at(const struct frame_view *view, uint64_t address)
{
	return stack_word(view->scan->stack, address, 0);
}

/* Locals and operands lie at falling addresses. The operands start below the monitors. */
static void scan_interpreted(const struct frame_view *view)
{
	struct root_scan *scan = view->scan;
	const struct physical_frame *frame = view->frame;
	const struct frame_map *map = view->map;
	uint64_t fp = frame->at.fp;
	int monitors_slot = unwind_slot_index(scan->jvm, view->ops->monitors_slot);
	uint64_t monitors = unwind_frame_address(scan->stack, fp, monitors_slot);
	uint64_t locals = unwind_frame_address(
		scan->stack, fp, unwind_slot_index(scan->jvm, view->ops->locals_slot));

	if (!map || !map->is_precise || frame->is_approximate) {
		root_scan_guess_range(scan, frame->at.sp,
				      locals < view->end ? view->end : locals + WORD);
		return;
	}
	for (const struct frame_slot *slot = map->slots; slot < map->slots + map->slot_count;
	     slot++) {
		uint64_t at = (slot->place == IN_LOCAL ? locals : monitors - WORD) -
			      (uint64_t)slot->number * WORD;

		/* A call into the JVM may have popped operands, or emptied the stack to throw. */
		if (at < frame->at.sp || (slot->place != IN_LOCAL && frame->is_interrupted))
			continue;
		if (frame->is_interrupted)
			root_scan_handle(scan, word_at(view, at));
		else if (slot->place != IN_ARGUMENT || frame->is_anchored)
			root_scan_reference(scan, word_at(view, at), WORD, 0);
		else if (view->has_registers)
			root_scan_guess(scan, word_at(view, at), 0);
	}
	if (frame->is_interrupted)
		root_scan_guess_range(scan, frame->at.sp, fp + (int64_t)monitors_slot * WORD);
	else if (monitors >= frame->at.sp && fp - monitors < scan->stack->head.length)
		for (uint64_t at = monitors; at < fp + (int64_t)monitors_slot * WORD;
		     at += MONITOR_BYTES)
			root_scan_reference(scan, word_at(view, at + WORD), WORD, 0);
}

/* Across a call, only the frame pointer keeps its value, unless a stub has saved the others. */
static uint64_t register_value(const struct frame_view *view, int32_t number)
{
	if (number == view->ops->fp_register)
		return view->frame->at.fp;

	const struct frame_map *map =
		view->callee ? frame_maps_find(view->scan->maps, view->callee) : NULL;

	for (size_t i = 0; map && i < map->slot_count; i++)
		if (map->slots[i].place == SAVED_REGISTER && map->slots[i].saved == number)
			return word_at(view, view->callee->at.sp + map->slots[i].number);
	return 0;
}

static void scan_safepoint(const struct frame_view *view)
{
	const struct frame_map *map = view->map;

	for (const struct frame_slot *slot = map->slots; slot < map->slots + map->slot_count;
	     slot++)
		if (slot->place != SAVED_REGISTER)
			root_scan_reference(
				view->scan,
				slot->place == IN_REGISTER
					? register_value(view, slot->number)
					: word_at(view, view->frame->at.sp + slot->number),
				slot->is_narrow ? 4 : WORD, slot->scope);
}

static uint64_t sampled_register(const struct frame_view *view, int32_t number)
{
	for (int i = 0; i < JGC_GENERAL_REGISTERS; i++)
		if (view->ops->general_registers[i] == number)
			return view->scan->stack->general[i];
	return 0;
}

/* The map's slots come first, for their scopes, and for arguments in the caller's frame. */
static void guess_compiled(const struct frame_view *view)
{
	const struct physical_frame *frame = view->frame;

	for (size_t i = 0; view->map && i < view->map->slot_count; i++) {
		const struct frame_slot *slot = &view->map->slots[i];
		uint64_t word = slot->place != IN_REGISTER
					? word_at(view, frame->at.sp + slot->number)
				: view->has_registers ? sampled_register(view, slot->number)
						      : register_value(view, slot->number);

		root_scan_guess(view->scan, slot->is_narrow ? (uint32_t)word : word, slot->scope);
	}
	root_scan_guess(view->scan, frame->at.fp, 0);
	root_scan_guess_range(view->scan, frame->at.sp, view->end);
}

void frame_roots_scan(struct root_scan *scan, const struct physical_frames *frames, size_t index,
		      const struct frame_map *map, bool is_running)
{
	const struct physical_frame *frame = &frames->list.items[index];
	const struct jgc_stack *stack = scan->stack;
	struct frame_view view = {
		scan,
		scan->jvm->processor->frames,
		frame,
		index ? frame - 1 : NULL,
		map,
		index + 1 < frames->list.count ? frame[1].at.sp : UINT64_MAX,
		is_running && !index,
	};

	if (frame->method)
		scan_interpreted(&view);
	else if (frame->is_approximate ||
		 (frame->blob && (!map || !map->is_precise || frame->blob->holds_arguments)))
		guess_compiled(&view);
	else if (map)
		scan_safepoint(&view);
	if (!view.has_registers)
		return;

	bool is_in_bytecode = frame->method && frame->is_interrupted && !frame->is_approximate;

	for (int i = 0; i < JGC_GENERAL_REGISTERS; i++)
		if (!is_in_bytecode || view.ops->operand_registers >> i & 1)
			root_scan_guess(scan, stack->general[i], 0);
	root_scan_guess_range(scan, stack->head.start, frame->at.sp);
}

void frame_roots_scan_constants(struct root_scan *scan, const struct blob *blob)
{
	uint64_t constants[CONSTANTS_PER_READ];

	/* ZGC may leave them stale, with no sign of their age. */
	if (traits_of(&scan->jvm->identity)->has_coloured_pointers)
		return;
	for (size_t done = 0; done < blob->oop_count; done += CONSTANTS_PER_READ) {
		size_t count = min64((int64_t)(blob->oop_count - done), CONSTANTS_PER_READ);

		if (!memory_read(scan->jvm->memory, blob->oops + done * WORD, constants,
				 count * WORD))
			return;
		for (size_t i = 0; i < count; i++)
			root_scan_handle(scan, constants[i]);
	}
}

void frame_roots_scan_mirrors(struct root_scan *scan, const struct frame_map *map)
{
	struct root root = scan->root;

	for (size_t i = 0; i < map->scope_count; i++) {
		const struct class_layout *layout =
			class_table_find(scan->classes, map->scopes[i].method->class);
		const struct java_class *class =
			layout ? class_table_class(scan->classes, layout) : NULL;

		root.address = class && !class->is_permanent ? class->mirror : 0;
		if (root.address)
			scan->found(scan->context, root);
	}
}
