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

bool stack_search_frames(struct unwinder *unwinder, const struct jgc_stack *stack, uint64_t sp,
			 struct physical_frames *frames)
{
	struct physical_frames chain = { 0 };
	bool is_found = false;

	while (!is_found && (sp += WORD) - stack->head.start < stack->head.length) {
		if (!code_cache_contains(&unwinder->code, stack_word(stack, sp, -1)))
			continue;
		is_found = unwind_frames(unwinder, stack, sp, &chain);
		/* Any later frame of a broken chain would end in the same place. */
		if (chain.list.count)
			sp = chain.list.items[chain.list.count - 1].at.sp;
	}

	bool has_room = ARRAY_RESERVE(&frames->list, frames->list.count + chain.list.count);

	for (size_t i = 0; is_found && has_room && i < chain.list.count; i++) {
		chain.list.items[i].is_approximate = true;
		frames->list.items[frames->list.count++] = chain.list.items[i];
	}
	free(chain.list.items);
	return has_room;
}
