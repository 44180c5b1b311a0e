// SPDX-License-Identifier: MIT
/* The unwinder, on any registers and stack, in a JVM whose memory may hold anything. */
#include "tests/fuzz/patch.h"
#include "user/unwind/frame_maps.h"
#include "user/unwind/stack_search.h"

static void check_frames(struct mock *mock)
{
	struct jgc_stack *stack = mock_copy_stack(mock);
	struct physical_frames frames = { 0 };
	struct frame_maps maps;

	frame_maps_init(&maps, &mock->unwinder);
	if (!unwind_frames(&mock->unwinder, stack, NULL, &frames))
		stack_search_frames(&mock->unwinder, stack, stack->head.start, &frames);
	for (size_t i = 0; i < frames.list.count; i++) {
		const struct frame_map *map = frame_maps_find(&maps, &frames.list.items[i]);

		for (size_t slot = 0; map && slot < map->slot_count; slot++)
			if (map->slots[slot].scope && map->slots[slot].scope >= map->scope_count)
				abort();
	}
	frame_maps_forget(&maps);
	free(frames.list.items);
	free(stack);
}

static void check_oop_maps(struct mock *mock)
{
	const struct oop_format format = { 2, { 0, 1, 2 }, 3, 64 };
	struct blob blob = { .oop_maps = (uint64_t)mock_blob(mock, MOCK_COMPILED) };
	size_t bytes;
	struct oop_maps *maps = oop_maps_read(&mock->jvm.vmstructs, &blob, &bytes);
	struct oop_entry entry;

	for (size_t i = 0; maps && i < (size_t)min64((int64_t)maps->count, 16); i++)
		while (oop_map_next(&format, &maps->maps[i], &entry))
			if (entry.location.number < 0)
				abort();
	free(maps);
}

static void check_trace(struct mock *mock)
{
	mock->head.time_ns = 0;

	struct trace trace = mock_unwind(mock);

	for (size_t i = 0; i < trace.count; i++)
		if (i >= MOST_FRAMES || trace.frames[i].line < UNKNOWN ||
		    strlen(trace.frames[i].name) > KB)
			abort();
}

static void act(struct mock *mock, const struct patch *patch)
{
	switch (patch->target % 10) {
	case 0:
		mock_call_interpreted(mock, patch->form % MOCK_METHODS, patch->offset % 16);
		break;
	case 1:
		mock_call_compiled(mock, patch->offset % 8 * 32 + patch->form / 64,
				   1 + patch->form % MOCK_FRAME_WORDS);
		break;
	case 2:
		mock_enter(mock);
		break;
	case 3:
		mock->head.registers.pc =
			mock_pc(mock, patch->form % MOCK_BLOBS, patch->offset % 256);
		break;
	case 4:
		mock->head.anchor = mock->head.registers;
		break;
	case 5:
		patch_apply(patch, &mock->head, sizeof(mock->head));
		break;
	case 6:
		patch_apply(patch, mock->words + mock->top, (MOCK_STACK_WORDS - mock->top) * WORD);
		break;
	case 7:
		patch_apply(patch, mock_blob(mock, patch->target / 10 % (MOCK_COMPILED + 1)),
			    sizeof(struct mock_blob));
		break;
	case 8:
		patch_apply(patch, mock->memory, PATCHED_BYTES);
		break;
	default:
		mock->unwinder.code.round++;
		check_trace(mock);
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct mock *mock = patch_begin(size);
	struct patch patch;

	mock_attach(mock);
	for (int i = 0; i < 256 && patch_next(&patch, &data, &size); i++)
		act(mock, &patch);
	check_trace(mock);
	check_frames(mock);
	check_oop_maps(mock);
	return 0;
}
