// SPDX-License-Identifier: MIT
#include "user/heap/objects.h"

#include <string.h>

#include "user/hotspot/klass.h"

#define LOCK_MASK 3
#define UNLOCKED 1
#define AGE_SHIFT 3
#define LAYOUT_SLOW_PATH 1
#define NARROW_KLASS(field)                                                                        \
	"CompressedKlassPointers::" field "|CompressedKlassPointers::_narrow_klass." field         \
	"|Universe::_narrow_klass." field

bool objects_init(struct objects *objects, const struct jvm *jvm, struct object_class *classes,
		  size_t slots)
{
	const struct vmstructs *vmstructs = &jvm->vmstructs;

	objects->jvm = jvm;
	objects->classes = classes;
	objects->class_slots = slots;
	objects_forget(objects);
	objects->compact = flags_number(&jvm->flags, "UseCompactObjectHeaders") > 0;
	objects->narrow_classes = flags_number(&jvm->flags, "UseCompressedClassPointers") != 0;
	objects->narrow_references = flags_number(&jvm->flags, "UseCompressedOops") > 0;
	objects->class_base = vmstructs_follow_static(vmstructs, NARROW_KLASS("_base"));
	objects->class_shift = (int)vmstructs_static_number(vmstructs, NARROW_KLASS("_shift"), 4);
	objects->length_offset = objects->compact ? 8 : objects->narrow_classes ? 12 : 16;
	objects->alignment = flags_number(&jvm->flags, "ObjectAlignmentInBytes");
	objects->mirror_size_offset =
		vmstructs_static_number(vmstructs, "java_lang_Class::_oop_size_offset", 4);
	return (!objects->narrow_classes ||
		(objects->class_shift >= 0 && objects->class_shift < 32)) &&
	       objects->alignment >= WORD && !(objects->alignment & (objects->alignment - 1));
}

void objects_forget(struct objects *objects)
{
	for (size_t i = 0; i < objects->class_slots; i++)
		objects->classes[i] = (struct object_class){ 0 };
}

static void learn_class(const struct objects *objects, struct object_class *class, uint64_t address)
{
	const struct vmstructs *vmstructs = &objects->jvm->vmstructs;
	int64_t layout = vmstructs_number(vmstructs, address, "Klass::_layout_helper", 4);
	char name[32];

	*class = (struct object_class){ address, (int32_t)known_or(layout, 0) };
	if (class->layout <= 0 || !(class->layout & LAYOUT_SLOW_PATH))
		return;

	klass_name(vmstructs, address, name, sizeof(name));
	class->is_mirror = !strcmp(name, "java.lang.Class");
	if (!strcmp(name, "jdk.internal.vm.StackChunk"))
		class->stack_size_offset =
			(int)known_or(klass_field(vmstructs, address, "size"), 0);
}

uint64_t objects_class(const struct objects *objects, const char *head)
{
	uint64_t mark;
	uint64_t wide;

	memcpy(&mark, head, sizeof(mark));
	memcpy(&wide, head + WORD, sizeof(wide));
	if (!objects->narrow_classes)
		return wide;

	uint64_t narrow = objects->compact ? mark >> COMPACT_CLASS_SHIFT : (uint32_t)wide;

	return narrow ? objects->class_base + (narrow << objects->class_shift) : 0;
}

/* A StackChunk holds its fields, its frames, and a bitmap with one bit for each oop slot. */
static int64_t chunk_size(const struct objects *objects, uint32_t layout, int64_t words)
{
	int64_t bits = words * (objects->narrow_references ? 2 : 1);

	return known(words) ? round_up((layout & ~7U) + words * WORD + round_up(bits, 64) / 8,
				       objects->alignment)
			    : UNKNOWN;
}

static int64_t size_of(const struct objects *objects, const struct object_class *class,
		       uint64_t address, const char *head, struct object *object)
{
	uint32_t layout = (uint32_t) class->layout;
	uint32_t length;

	object->data_offset = 0;
	if (class->is_mirror)
		return known_product(memory_number(objects->jvm->memory,
						   address + objects->mirror_size_offset, 4),
				     WORD);
	if (class->stack_size_offset)
		return chunk_size(
			objects, layout,
			memory_number(objects->jvm->memory, address + class->stack_size_offset, 4));
	memcpy(&length, head + objects->length_offset, sizeof(length));
	if (class->layout < 0) {
		object->data_offset = (int)(layout >> 16 & 255);
		object->data_bytes = (int64_t)length << (layout & 3);
	}
	return (int64_t)jgc_object_bytes(layout, length, objects->alignment);
}

bool objects_parse(struct objects *objects, uint64_t address, const char *head, bool known_only,
		   struct object *object)
{
	uint64_t mark;

	memcpy(&mark, head, sizeof(mark));

	uint64_t class_address = objects_class(objects, head);
	/* The cache is two-way set associative. */
	struct object_class *class =
		&objects->classes[(class_address * 0x9e3779b97f4a7c15ULL >> 32) &
				  (objects->class_slots - 2)];

	if (!class_address || (known_only && (mark & LOCK_MASK) != UNLOCKED))
		return false;
	if (class->address != class_address && (++class)->address != class_address) {
		if (known_only)
			return false;
		class[0] = class[-1];
		learn_class(objects, --class, class_address);
	}
	if (!class->layout)
		return false;
	object->class = class_address;
	object->size = size_of(objects, class, address, head, object);
	object->age = (mark & LOCK_MASK) == UNLOCKED ? (int)(mark >> AGE_SHIFT & MAX_AGE) : UNKNOWN;
	return object->size >= WORD;
}
