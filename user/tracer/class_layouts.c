// SPDX-License-Identifier: MIT
#include "user/tracer/class_layouts.h"

#include <string.h>

/* Far more than any real class has, with all that it inherits. */
#define MOST_FIELDS (1 << 18)
#define MOST_STATIC_WORDS (1 << 17)
#define MOST_INSTANCE_BYTES (16 * MB)

/* Only the boot loader may define classes in these packages. */
static const struct {
	const char *name;
	enum class_kind kind;
	enum strength strength;
} special_classes[] = {
	{ "java.lang.Class", CLASS_MIRROR },
	{ "jdk.internal.vm.StackChunk", CLASS_STACK_CHUNK },
	{ "java.lang.ref.SoftReference", CLASS_INSTANCE, STRENGTH_SOFT },
	{ "java.lang.ref.WeakReference", CLASS_INSTANCE, STRENGTH_WEAK },
	{ "java.lang.ref.FinalReference", CLASS_INSTANCE, STRENGTH_FINAL },
	{ "java.lang.ref.PhantomReference", CLASS_INSTANCE, STRENGTH_PHANTOM },
};

static uint32_t type_bytes(const struct layout_builder *builder, enum java_type type)
{
	/* The lowest bits of a primitive type's number are the logarithm of its size. */
	return type == JAVA_REFERENCE ? builder->reference_bytes : 1 << (type & 3);
}

static bool lie_within(const struct layout_builder *builder, const struct java_field *fields,
		       size_t count, uint32_t bytes)
{
	for (size_t i = 0; i < count; i++)
		if ((uint64_t)fields[i].offset + type_bytes(builder, fields[i].type) > bytes)
			return false;
	return true;
}

static int describe_array(const struct layout_builder *builder, uint32_t helper,
			  struct java_class *class)
{
	class->kind = CLASS_ARRAY;
	class->base_bytes = helper >> 16 & UINT8_MAX;
	class->element_type = helper >> 8 & UINT8_MAX;
	if (class->element_type < JAVA_BOOLEAN || class->element_type > JAVA_REFERENCE)
		return -EINVAL;
	class->element_bytes = type_bytes(builder, class->element_type);
	return class->base_bytes > WORD && class->base_bytes <= 3 * WORD &&
			       class->element_bytes == 1U << (helper & 31)
		       ? 0
		       : -EINVAL;
}

/* Sets `*fields` to a copy of its first `*count`, followed by those that the class declares. */
static int append_fields(struct layout_builder *builder,
			 const struct class_description *description, bool are_static,
			 struct java_field **fields, size_t *count)
{
	size_t total = *count;

	for (size_t i = 0; i < description->field_count; i++)
		total += description->fields[i].is_static == are_static;
	if (total == *count)
		return 0;
	if (total > MOST_FIELDS)
		return -EINVAL;

	struct java_field *all = class_reader_allocate(builder->reader, total * sizeof(*all));

	if (!all)
		return -ENOMEM;
	if (*count)
		memcpy(all, *fields, *count * sizeof(*all));
	*fields = all;
	for (size_t i = 0; i < description->field_count; i++) {
		const struct declared_field *field = &description->fields[i];

		if (field->is_static == are_static)
			all[(*count)++] = (struct java_field){
				.name = field->name,
				.type = field->type,
				.offset = field->offset,
				.declarer = builder->classes->list.count,
				.is_injected = field->is_injected,
			};
	}
	return 0;
}

/* Of all the references among the fields but the one at `left_out`. */
static int map_references(struct layout_builder *builder, const struct java_field *fields,
			  size_t count, uint32_t first_slot, size_t left_out,
			  struct reference_map *map)
{
	size_t references = 0;

	for (size_t i = 0; i < count; i++)
		references += fields[i].type == JAVA_REFERENCE;

	struct reference_slot *slots =
		class_reader_allocate(builder->reader, references * sizeof(*slots));

	*map = (struct reference_map){ slots };
	for (size_t i = 0; slots && i < count; i++)
		if (fields[i].type == JAVA_REFERENCE && i != left_out)
			slots[map->count++] =
				(struct reference_slot){ fields[i].offset, first_slot + i };
	return slots ? 0 : -ENOMEM;
}

/* The first reference of that name, so that a subclass's does not hide it; or the count. */
static size_t find_reference(const struct java_class *class, const char *name)
{
	size_t index = 0;

	while (index < class->fields.count && (class->fields.items[index].type != JAVA_REFERENCE ||
					       strcmp(class->fields.items[index].name, name) != 0))
		index++;
	return index;
}

static int map_reference_class(struct layout_builder *builder, struct java_class *class,
			       struct class_layout *layout)
{
	const struct java_field *fields = class->fields.items;
	size_t count = class->fields.count;
	size_t next = find_reference(class, "next");
	struct inactive_layout *inactive =
		class_reader_allocate(builder->reader, sizeof(*inactive));

	class->referent = find_reference(class, "referent");
	if (!inactive)
		return -ENOMEM;
	if (class->referent == count || next == count)
		return -EINVAL;
	inactive->referent_offset = fields[class->referent].offset;
	inactive->next_offset = fields[next].offset;
	layout->inactive = inactive;
	return map_references(builder, fields, count, 0, count, &inactive->fields)
		       ?: map_references(builder, fields, count, 0,
					 find_reference(class, "discovered"), &layout->fields);
}

/*
 * Whether the collector follows the same fields, by their count and the sum of their offsets. It
 * handles some of a Reference's apart, which lie before all others but its queue.
 */
static bool matches_oop_maps(const struct layout_builder *builder, const struct java_class *class,
			     const struct oop_map *maps, uint32_t map_count)
{
	bool is_reference = class->strength != STRENGTH_STRONG;
	size_t discovered = is_reference ? find_reference(class, "discovered") : SIZE_MAX;
	uint64_t above =
		discovered < class->fields.count ? class->fields.items[discovered].offset : 0;
	uint64_t mapped = 0;
	uint64_t count = 0;
	uint64_t sum = 0;

	for (size_t i = 0; i < class->fields.count; i++) {
		const struct java_field *field = &class->fields.items[i];

		if (field->type == JAVA_REFERENCE && field->offset > above) {
			count++;
			sum += field->offset;
		}
	}
	for (const struct oop_map *map = maps; map < maps + map_count; map++) {
		mapped += map->count;
		if (mapped > class->fields.count)
			return false;
		for (uint64_t i = 0; i < map->count; i++) {
			uint64_t offset = map->offset + i * builder->reference_bytes;

			count -= offset > above;
			sum -= offset > above ? offset : 0;
		}
	}
	return !count && !sum;
}

static int describe_instance(struct layout_builder *builder, const struct klass_header *header,
			     const struct class_description *description,
			     const struct class_layout *super, struct java_class *class,
			     struct class_layout *layout)
{
	const struct java_class *parent =
		super ? &builder->classes->list.items[super->index] : NULL;

	class->base_bytes = header->identity.layout & ~(WORD - 1);
	if (parent) {
		class->fields = parent->fields;
		class->strength = parent->strength;
	}
	for (size_t i = 0; i < COUNT(special_classes) && description->name[0] == 'j'; i++)
		if (!strcmp(description->name, special_classes[i].name)) {
			class->kind = special_classes[i].kind;
			class->strength = special_classes[i].strength;
		}
	if (class->kind == CLASS_MIRROR && builder->mirrors)
		return -EINVAL;
	class->element_bytes = class->kind == CLASS_STACK_CHUNK ? WORD : 0;

	int error = append_fields(builder, description, false, &class->fields.items,
				  &class->fields.count)
			    ?: append_fields(builder, description, true, &class->statics.items,
					     &class->statics.count);

	if (error)
		return error;
	if (class->base_bytes < WORD || class->base_bytes > MOST_INSTANCE_BYTES ||
	    header->identity.static_words > MOST_STATIC_WORDS ||
	    !lie_within(builder, class->fields.items, class->fields.count, class->base_bytes))
		return -EINVAL;
	/* No instance is a plain Reference, whose maps are already those of its subclasses. */
	if (strcmp(description->name, "java.lang.ref.Reference") != 0 &&
	    !matches_oop_maps(builder, class, description->oop_maps, header->oop_map_count))
		builder->mismatches++;
	if (class->strength != STRENGTH_STRONG)
		return map_reference_class(builder, class, layout);
	if (!parent || class->fields.count > parent->fields.count)
		return map_references(builder, class->fields.items, class->fields.count, 0,
				      class->fields.count, &layout->fields);
	layout->fields = super->fields;
	return 0;
}

int class_layouts_add(struct layout_builder *builder, const struct klass_header *header,
		      const struct class_description *description, const struct class_layout *super,
		      struct class_layout *layout)
{
	struct java_classes *classes = builder->classes;
	struct java_class class = { .super = super ? super->index : NO_CLASS };
	bool is_array = header->identity.layout < 0;

	*layout = (struct class_layout){ header->address, classes->list.count };

	int error =
		is_array ? describe_array(builder, header->identity.layout, &class)
			 : describe_instance(builder, header, description, super, &class, layout);

	if (error)
		return error;
	/* To HotSpot, String[] extends Object[]. To Java, every array extends Object. */
	if (is_array && super && classes->list.items[super->index].kind == CLASS_ARRAY)
		class.super = classes->list.items[super->index].super;
	class.name = class_reader_keep(builder->reader, description->name);
	if (!class.name || !ARRAY_RESERVE(&classes->list, classes->list.count + 1))
		return -ENOMEM;
	if (classes->choose_number && class.kind == CLASS_INSTANCE)
		class.number = classes->choose_number(classes, &class);
	classes->list.items[classes->list.count++] = class;
	if (class.kind == CLASS_MIRROR)
		builder->mirrors = layout;
	return 0;
}

int class_layouts_place_statics(struct layout_builder *builder, uint32_t static_words,
				struct class_layout *layout)
{
	const struct java_class *mirrors = &builder->classes->list.items[builder->mirrors->index];
	struct java_class *class = &builder->classes->list.items[layout->index];

	class->mirror_bytes = round_up(mirrors->base_bytes + (int64_t)static_words * WORD,
				       builder->classes->alignment);
	if (!lie_within(builder, class->statics.items, class->statics.count, class->mirror_bytes)) {
		builder->mismatches++;
		class->statics.count = 0;
	}
	return map_references(builder, class->statics.items, class->statics.count,
			      mirrors->fields.count, class->statics.count, &layout->statics);
}
