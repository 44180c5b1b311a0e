// SPDX-License-Identifier: MIT
#include "user/native/static_fields.h"

#include <string.h>

#include "model/text.h"
#include "user/heap/layout.h"
#include "user/hotspot/klass.h"

#define MOST_ATOMIC_BYTES 24

void static_fields_init(struct static_fields *fields, const struct references *references)
{
	*fields = (struct static_fields){
		references, vmstructs_static_number(&references->objects.jvm->vmstructs,
						    "java_lang_Class::_klass_offset", 4)
	};
}

struct static_number static_fields_find(const struct static_fields *fields, uint64_t klass,
					const char *names, bool is_atomic)
{
	const struct vmstructs *vmstructs = &fields->references->objects.jvm->vmstructs;
	char copy[64];
	char *rest = copy;
	int64_t offset = UNKNOWN;

	TEXT_COPY(copy, names);
	while (rest && !known(offset))
		offset = klass_field(vmstructs, klass, strsep(&rest, "|"));
	return (struct static_number){ known(offset) ? klass : 0, offset, is_atomic };
}

/* 0 unless the object that the class points to also points back. */
static uint64_t find_mirror(const struct static_fields *fields, uint64_t klass)
{
	const struct jvm *jvm = fields->references->objects.jvm;
	uint64_t stored = vmstructs_follow(&jvm->vmstructs, klass, "Klass::_java_mirror");
	uint64_t mirror = references_decode(
		fields->references,
		jvm->identity.jdk >= 10 ? memory_pointer(jvm->memory, stored) : stored, WORD);

	return mirror && known(fields->klass_offset) &&
			       memory_pointer(jvm->memory, mirror + fields->klass_offset) == klass
		       ? mirror
		       : 0;
}

static bool learn_atomic(struct static_fields *fields, uint64_t object)
{
	const struct vmstructs *vmstructs = &fields->references->objects.jvm->vmstructs;
	uint64_t class = klass_ancestor(vmstructs, references_class(fields->references, object),
					"java.util.concurrent.atomic.AtomicLong");

	fields->value_offset = klass_field(vmstructs, class, "value");
	if (fields->value_offset >= WORD && fields->value_offset + WORD <= MOST_ATOMIC_BYTES)
		fields->atomic_class = class;
	return fields->atomic_class;
}

/* One read has both its class and its value. */
static bool read_atomic(struct static_fields *fields, uint64_t object, uint64_t *value)
{
	const struct objects *objects = &fields->references->objects;
	char copy[MOST_ATOMIC_BYTES];

	if ((!fields->atomic_class && !learn_atomic(fields, object)) ||
	    !memory_read(objects->jvm->memory, object, copy, fields->value_offset + WORD) ||
	    objects_class(objects, copy) != fields->atomic_class)
		return false;
	memcpy(value, copy + fields->value_offset, WORD);
	return true;
}

/* Sets `at` to the object that has the value, or the null. */
static enum static_result read_once(struct static_fields *fields,
				    const struct static_number *number, uint64_t *at,
				    uint64_t *value)
{
	const struct references *references = fields->references;

	*at = find_mirror(fields, number->klass);
	if (!*at || !memory_read(references->objects.jvm->memory, *at + number->offset, value,
				 number->is_atomic ? references->size : WORD))
		return STATIC_UNREADABLE;
	if (!number->is_atomic)
		return STATIC_READ;

	uint64_t object = references_decode(references, *value, references->size);

	if (!object)
		return STATIC_NULL;
	*at = object;
	return read_atomic(fields, object, value) ? STATIC_READ : STATIC_UNREADABLE;
}

/*
 * A full collection updates references before it moves their objects, so during a pause only an
 * object that has stayed in its place is believed.
 */
enum static_result static_fields_read(struct static_fields *fields, struct static_number *number,
				      int64_t *value)
{
	const struct jvm *jvm = fields->references->objects.jvm;
	uint64_t bits = 0;
	uint64_t at;
	enum static_result result = read_once(fields, number, &at, &bits);

	if (result == STATIC_UNREADABLE || at != number->last_at) {
		int64_t collections = heap_layout_collections(jvm);
		bool was_collecting = heap_layout_is_collecting(jvm);

		bits = 0;
		result = read_once(fields, number, &at, &bits);
		if (was_collecting || heap_layout_is_collecting(jvm) ||
		    heap_layout_collections(jvm) != collections)
			result = STATIC_MOVING;
		else
			number->last_at = at;
	}
	fields->met_moving |= result == STATIC_MOVING;
	*value = result == STATIC_READ ? plausible(bits) : UNKNOWN;
	return result;
}
