// SPDX-License-Identifier: MIT
#include "user/tracer/stack_chunks.h"

#include "user/tracer/frame_roots.h"

#define FLAG_HAS_BITMAP 16
/* The innermost frame's return address and frame pointer lie below its sp. */
#define LINK_WORDS 2

/* An int or a byte of the chunk; or UNKNOWN if this JDK lacks the field. */
static int64_t field_of(const struct java_class *class, const char *bytes, const char *name)
{
	for (size_t i = 0; i < class->fields.count; i++) {
		const struct java_field *field = &class->fields.items[i];
		size_t size = field->type == JAVA_INT ? 4 : 1;
		uint32_t value = 0;

		if (strcmp(field->name, name) != 0 || field->offset + size > class->base_bytes)
			continue;
		memcpy(&value, bytes + field->offset, size);
		return value;
	}
	return UNKNOWN;
}

bool stack_chunks_parse(struct stack_chunk *chunk, const struct root_scan *scan, uint64_t address,
			const char *bytes, size_t size)
{
	const struct class_layout *layout =
		size < 2 * WORD
			? NULL
			: class_table_find(scan->classes,
					   objects_class(&scan->references->objects, bytes));
	const struct java_class *class = layout ? class_table_class(scan->classes, layout) : NULL;

	if (!class || size < class->base_bytes)
		return false;
	*chunk = (struct stack_chunk){
		.address = address + class->base_bytes,
		.stack = bytes + class->base_bytes,
		.size = field_of(class, bytes, "size"),
		.sp = field_of(class, bytes, "sp"),
		.locks = known_or(field_of(class, bytes, "lockStackSize"), 0),
	};
	chunk->bottom = known_or(field_of(class, bytes, "bottom"),
				 known_excess(chunk->size, field_of(class, bytes, "argsize")));

	/* What the collector keeps follows the stack. */
	int64_t rest = (int64_t)(size - class->base_bytes) - chunk->size * WORD;

	if (rest < 0 || chunk->sp < chunk->locks + LINK_WORDS || chunk->sp >= chunk->bottom ||
	    chunk->bottom > chunk->size)
		return false;
	if (rest >= WORD)
		memcpy(&chunk->colours.newest, chunk->stack + chunk->size * WORD, WORD);
	if (known_or(field_of(class, bytes, "flags"), 0) & FLAG_HAS_BITMAP) {
		chunk->bitmap = (const uint8_t *)chunk->stack + chunk->size * WORD;
		return rest * 8 >= chunk->size * WORD / scan->references->size;
	}
	return true;
}

static void scan_slot(struct root_scan *scan, const char *slot, int size)
{
	uint64_t value = 0;

	memcpy(&value, slot, size);
	root_scan_reference(scan, value, size, 0);
}

static void scan_locks(struct root_scan *scan, const struct stack_chunk *chunk, int size)
{
	for (int64_t i = 0; i < chunk->locks; i++)
		scan_slot(scan, chunk->stack + i * WORD, size);
}

/* A collector compresses the references as it builds the bitmap. */
void stack_chunks_scan_bitmap(struct root_scan *scan, const struct stack_chunk *chunk)
{
	int size = scan->references->size;

	scan->colours = chunk->colours;
	scan_locks(scan, chunk, size);
	for (int64_t bit = (chunk->sp - LINK_WORDS) * WORD / size; bit < chunk->size * WORD / size;
	     bit++)
		if (chunk->bitmap[bit / 8] >> bit % 8 & 1)
			scan_slot(scan, chunk->stack + bit * size, size);
}

/* Where the frame's own words end. The last one returns to a frame of another chunk. */
static uint64_t frame_end(const struct root_scan *scan, const struct physical_frame *frame)
{
	if (frame->method)
		return unwind_frame_address(scan->stack, frame->at.fp,
					    scan->jvm->processor->frames->locals_slot) +
		       WORD;
	return frame->at.sp + (frame->blob ? frame->blob->frame_bytes : 0);
}

void stack_chunks_scan_frames(struct root_scan *scan, const struct stack_chunk *chunk)
{
	int64_t first = chunk->sp - LINK_WORDS;
	size_t length = (chunk->size - first) * WORD;
	struct jgc_stack *stack = malloc(sizeof(*stack) + length);
	struct physical_frames frames = { 0 };
	uint64_t bottom = chunk->address + chunk->bottom * WORD;
	uint64_t done = chunk->address + first * WORD;

	if (!stack)
		return;
	stack->head = (struct jgc_stack_head){ .start = done, .length = length };
	memcpy(stack->bytes, chunk->stack + first * WORD, length);
	scan->stack = stack;
	scan->colours = chunk->colours;
	scan_locks(scan, chunk, WORD);

	struct jgc_frame top = stack_frame_above(stack, done + LINK_WORDS * WORD);

	if (scan->jvm->processor->frames)
		unwind_frames(scan->maps->unwinder, stack, &top, &frames);
	for (size_t i = 0; i < frames.list.count && done < bottom; i++) {
		const struct physical_frame *frame = &frames.list.items[i];
		const struct frame_map *map = frame_maps_find(scan->maps, frame);

		frame_roots_scan(scan, &frames, i, map, false);
		if (map)
			frame_roots_scan_mirrors(scan, map);
		done = frame_end(scan, frame);
	}
	if (done < bottom)
		root_scan_guess_range(scan, done, UINT64_MAX);
	free(frames.list.items);
	free(stack);
}
