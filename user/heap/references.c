// SPDX-License-Identifier: MIT
#include "user/heap/references.h"

#include <limits.h>
#include <string.h>
#include <uchar.h>

#include "user/hotspot/klass.h"

#define MAX_STRING_UNITS 512
#define NARROW_OOP(field)                                                                          \
	"CompressedOops::" field "|CompressedOops::_narrow_oop." field                             \
	"|Universe::_narrow_oop." field

bool references_init(struct references *references, const struct jvm *jvm)
{
	const struct vmstructs *vmstructs = &jvm->vmstructs;
	bool usable = objects_init(&references->objects, jvm, references->classes,
				   COUNT(references->classes));

	references->size = references->objects.narrow_references ? 4 : WORD;
	references->base = vmstructs_follow_static(vmstructs, NARROW_OOP("_base"));
	references->shift = (int)vmstructs_static_number(vmstructs, NARROW_OOP("_shift"), 4) & 31;
	references->coloured =
		traits_of(&jvm->identity)->has_coloured_pointers && jvm_is_generational(jvm);
	references->string_class = 0;
	return usable;
}

uint64_t references_decode(const struct references *references, uint64_t reference, int size)
{
	if (size < WORD)
		return reference ? references->base + (reference << references->shift) : 0;
	return references->coloured ? references->objects.jvm->processor->uncolour(reference)
				    : reference;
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

bool references_string(struct references *references, uint64_t string, char *to, size_t size)
{
	struct memory *memory = references->objects.jvm->memory;
	uint8_t units[2 * MAX_STRING_UNITS];
	char head[OBJECT_HEAD_BYTES];
	struct object array;

	if (!is_string(references, references_class(references, string)))
		return false;

	uint64_t value = references_follow(references, string, references->value_offset);
	/* JDK 8 has no coder: its array is of chars. */
	bool wide = !known(references->coder_offset) ||
		    memory_number(memory, string + references->coder_offset, 1);

	if (!memory_read(memory, value, head, sizeof(head)) ||
	    !objects_parse(&references->objects, value, head, false, &array) || !array.data_offset)
		return false;

	int64_t bytes = min64(array.data_bytes, sizeof(units));

	if (bytes && !memory_read(memory, value + array.data_offset, units, bytes))
		return false;
	encode(to, size, units, bytes >> wide, wide);
	return true;
}
