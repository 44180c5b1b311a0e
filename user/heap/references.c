// SPDX-License-Identifier: MIT
#include "user/heap/references.h"

#include <limits.h>
#include <string.h>
#include <uchar.h>

#include "user/hotspot/klass.h"

#define MAX_STRING_UNITS 512
#define STRING_BYTES 40
#define NARROW_OOP(field)                                                                          \
	"CompressedOops::" field "|CompressedOops::_narrow_oop." field                             \
	"|Universe::_narrow_oop." field

/* The low bits of a mark word that holds the address of the object's new copy. */
#define FORWARDED 3

static uint64_t forward_in_zgc(const struct references *references, uint64_t address,
			       uint64_t colour)
{
	const struct zgc_pointers *pointers = &references->zgc.pointers;
	uint64_t offset = address & pointers->offset_mask;

	return pointers->base |
	       (references->forwardings
			? zgc_forwardings_forward(references->forwardings, pointers, offset, colour)
			: zgc_heap_forward(&references->zgc, offset, colour));
}

static uint64_t resolve_zgc(const struct references *references, uint64_t pointer)
{
	/* Marked in one of two ways, perhaps as finalizable; or remapped. */
	static const unsigned int valid_colours = 1 << 1 | 1 << 2 | 1 << 9 | 1 << 10 | 1 << 4;
	uint64_t colour = pointer >> __builtin_ctzll(references->zgc.pointers.offset_mask + 1);

	return colour < 16 && valid_colours >> colour & 1
		       ? forward_in_zgc(references, pointer, pointer)
		       : 0;
}

static bool is_uncoloured(const struct zgc_pointers *pointers, uint64_t word)
{
	return pointers->is_generational && (word & ~pointers->offset_mask) == pointers->base;
}

static uint64_t resolve_generational_zgc(const struct references *references, uint64_t pointer)
{
	if (is_uncoloured(&references->zgc.pointers, pointer))
		return pointer;

	uint64_t address = references->objects.jvm->processor->uncolour(pointer);

	return is_uncoloured(&references->zgc.pointers, address)
		       ? forward_in_zgc(references, address, pointer)
		       : 0;
}

static bool may_be_evacuated(const struct collection_set *set, uint64_t address)
{
	if (!set)
		return true;

	uint64_t region = (address - set->bottom) >> set->region_shift;

	return set->has_region && region < set->regions && set->has_region[region];
}

static uint64_t resolve_shenandoah(const struct references *references, uint64_t address)
{
	uint64_t mark = may_be_evacuated(references->collection_set, address)
				? memory_pointer(references->objects.jvm->memory, address)
				: 0;

	return (mark & FORWARDED) == FORWARDED && mark != FORWARDED ? mark - FORWARDED : address;
}

static bool choose_resolver(struct references *references, const struct jvm *jvm)
{
	references->resolve =
		jvm->identity.collector == COLLECTOR_SHENANDOAH ? resolve_shenandoah : NULL;
	references->zgc = (struct zgc_heap){ 0 };
	references->forwardings = NULL;
	references->collection_set = NULL;
	if (!traits_of(&jvm->identity)->has_coloured_pointers)
		return true;
	zgc_heap_find(&references->zgc, jvm);
	references->resolve =
		references->zgc.pointers.is_generational ? resolve_generational_zgc : resolve_zgc;
	return references->zgc.pointers.base;
}

bool references_init(struct references *references, const struct jvm *jvm)
{
	const struct vmstructs *vmstructs = &jvm->vmstructs;
	bool usable = objects_init(&references->objects, jvm, references->classes,
				   COUNT(references->classes));

	references->size = references->objects.narrow_references ? 4 : WORD;
	references->base = vmstructs_follow_static(vmstructs, NARROW_OOP("_base"));
	references->shift = (int)vmstructs_static_number(vmstructs, NARROW_OOP("_shift"), 4) & 31;
	references->string_class = 0;
	return choose_resolver(references, jvm) && usable;
}

void references_thread_colours(const struct references *references, uint64_t thread,
			       struct stack_colours *colours)
{
	*colours = (struct stack_colours){ 0 };
	if (references->zgc.pointers.is_generational)
		zgc_heap_stack_colours(&references->zgc, thread, colours);
}

uint64_t references_decode_local(const struct references *references,
				 const struct stack_colours *colours, uint64_t frame_sp,
				 uint64_t reference, int size)
{
	return colours->newest && size == WORD &&
			       is_uncoloured(&references->zgc.pointers, reference)
		       ? forward_in_zgc(references, reference, zgc_frame_colour(colours, frame_sp))
		       : references_decode(references, reference, size);
}

uint64_t references_follow(const struct references *references, uint64_t object, int64_t offset)
{
	uint64_t reference = 0;

	if (!object || !known(offset) ||
	    !memory_read(references->objects.jvm->memory, object + offset, &reference,
			 references->size))
		return 0;
	return references_decode(references, reference, references->size);
}

uint64_t references_class(const struct references *references, uint64_t object)
{
	char head[2 * WORD];

	return object && memory_read(references->objects.jvm->memory, object, head, sizeof(head))
		       ? objects_class(&references->objects, head)
		       : 0;
}

static bool is_string(struct references *references, uint64_t class)
{
	const struct vmstructs *vmstructs = &references->objects.jvm->vmstructs;

	if (!references->string_class) {
		references->string_class = klass_ancestor(vmstructs, class, "java.lang.String");
		references->value_offset = klass_field(vmstructs, class, "value");
		references->coder_offset = klass_field(vmstructs, class, "coder");
	}
	return class && class == references->string_class;
}

static void encode(char *to, size_t size, const uint8_t *units, int64_t count, bool wide)
{
	mbstate_t state = { 0 };
	char bytes[MB_LEN_MAX];

	for (int64_t i = 0; i < count; i++) {
		char16_t unit = wide ? units[2 * i] | units[2 * i + 1] << 8 : units[i];
		size_t length = c16rtomb(bytes, unit ? unit : '?', &state);

		if (length > sizeof(bytes)) {
			state = (mbstate_t){ 0 };
			length = c16rtomb(bytes, '?', &state);
		}
		if (length >= size)
			break;
		to = mempcpy(to, bytes, length);
		size -= length;
	}
	*to = 0;
}

/* Returns a String's array, or 0. One read serves for its class and both of its fields. */
static uint64_t read_string(struct references *references, uint64_t string, bool *is_wide)
{
	char fields[STRING_BYTES];
	uint64_t value = 0;

	if (!references->string_class &&
	    !is_string(references, references_class(references, string)))
		return 0;

	int64_t bytes =
		max64(references->value_offset + references->size, references->coder_offset + 1);

	if (!string || !known(references->value_offset) || bytes > STRING_BYTES ||
	    !memory_read(references->objects.jvm->memory, string, fields, max64(bytes, 2 * WORD)) ||
	    !is_string(references, objects_class(&references->objects, fields)))
		return 0;
	memcpy(&value, fields + references->value_offset, references->size);
	/* JDK 8 has no coder: its array is of chars. */
	*is_wide = !known(references->coder_offset) || fields[references->coder_offset];
	return references_decode(references, value, references->size);
}

bool references_string(struct references *references, uint64_t string, char *to, size_t size)
{
	struct memory *memory = references->objects.jvm->memory;
	char copy[OBJECT_HEAD_BYTES + 2 * MAX_STRING_UNITS];
	struct object array;
	bool wide = false;
	uint64_t value = read_string(references, string, &wide);
	/* Most end within the page of their header, and the next page may not be mapped. */
	int64_t first = max64(OBJECT_HEAD_BYTES,
			      min64(sizeof(copy), CACHED_PAGE_BYTES - value % CACHED_PAGE_BYTES));

	if (!value || !memory_read(memory, value, copy, first) ||
	    !objects_parse(&references->objects, value, copy, false, &array) ||
	    !array.data_offset || array.data_offset > OBJECT_HEAD_BYTES)
		return false;

	int64_t bytes = min64(array.data_bytes, 2 * MAX_STRING_UNITS);
	int64_t rest = array.data_offset + bytes - first;

	if (rest > 0 && !memory_read(memory, value + first, copy + first, rest))
		return false;
	encode(to, size, (const uint8_t *)copy + array.data_offset, bytes >> wide, wide);
	return true;
}
