// SPDX-License-Identifier: MIT
#include "user/unwind/stack_search.h"

/*
 * The search ends after this many pages with no address of code. Java code touches more than that
 * below its frames, so no page is read that was never touched.
 */
#define EMPTY_PAGES 4

int64_t stack_search_depth(const struct unwinder *unwinder, uint64_t base, int64_t size)
{
	uint64_t words[CACHED_PAGE_BYTES / WORD];
	int64_t page = sizeof(words);
	int64_t deepest = 0;

	for (int64_t depth = page;
	     depth <= min64(size, deepest + EMPTY_PAGES * page) &&
	     memory_read(unwinder->jvm->memory, base - depth, words, sizeof(words));
	     depth += page)
		for (size_t i = 0; i < COUNT(words); i++)
			if (code_cache_contains(&unwinder->code, words[i]))
				deepest = depth;
	return min64(deepest + page, size);
}

/* An interpreted frame names its method, so it is found even if it has made no call. */
static struct physical_frame interpreted_callee(struct unwinder *unwinder,
						const struct jgc_stack *stack, uint64_t sp)
{
	const struct jvm *jvm = unwinder->jvm;
	uint64_t fp = sp - 2 * WORD;
	int bcp_slot = unwind_slot_index(jvm, jvm->processor->frames->bcp_slot);
	const struct java_method *method =
		methods_find(&unwinder->methods, &jvm->vmstructs,
			     stack_word(stack, fp, jvm->processor->frames->method_slot));
	uint64_t bci = method ? stack_word(stack, fp, bcp_slot) - method->bytecodes : 0;

	if (!method || bci >= (uint64_t)method->bytecode_count)
		return (struct physical_frame){ 0 };
	return (struct physical_frame){ .at = { 0, fp + (int64_t)bcp_slot * WORD, fp },
					.method = method,
					.bci = (int64_t)bci };
}

/*
 * An entry frame that has returned still has the anchor of the frame that called the JVM, but that
 * call's return address has been overwritten. Cuts such a chain there.
 */
static bool has_live_anchors(const struct unwinder *unwinder, const struct jgc_stack *stack,
			     struct physical_frames *chain)
{
	for (size_t i = 0; i < chain->list.count; i++) {
		const struct physical_frame *frame = &chain->list.items[i];

		if (frame->is_anchored &&
		    !code_cache_contains(&unwinder->code, stack_word(stack, frame->at.sp, -1))) {
			chain->list.count = i;
			return false;
		}
	}
	return true;
}

static bool append(struct physical_frames *frames, struct physical_frame frame)
{
	struct physical_frame *added = ARRAY_APPEND(&frames->list);

	frame.is_approximate = true;
	if (added)
		*added = frame;
	return added;
}

bool stack_search_frames(struct unwinder *unwinder, const struct jgc_stack *stack, uint64_t sp,
			 struct physical_frames *frames)
{
	struct physical_frames chain = { 0 };
	struct physical_frame callee = { 0 };
	uint64_t lowest = sp;
	bool is_found = false;

	while (!is_found && (sp += WORD) - stack->head.start < stack->head.length) {
		struct jgc_frame first = stack_frame_above(stack, sp);

		if (!code_cache_contains(&unwinder->code, first.pc))
			continue;
		callee = interpreted_callee(unwinder, stack, sp);
		/* Its locals lie between the return address and its caller's frame. */
		if (callee.method)
			first.sp = stack_word(stack, callee.at.fp,
					      unwinder->jvm->processor->frames->sender_sp_slot);
		is_found = first.sp >= sp && unwind_frames(unwinder, stack, &first, &chain) &&
			   has_live_anchors(unwinder, stack, &chain);
		/* Any later frame of a broken chain would end in the same place. */
		if (!is_found && chain.list.count)
			sp = max64((int64_t)sp,
				   plausible(chain.list.items[chain.list.count - 1].at.sp));
	}

	bool has_room =
		!is_found || !callee.method || callee.at.sp < lowest || append(frames, callee);

	for (size_t i = 0; is_found && has_room && i < chain.list.count; i++)
		has_room = append(frames, chain.list.items[i]);
	free(chain.list.items);
	return has_room;
}
