// SPDX-License-Identifier: MIT
#include "model/graph/classes.h"

int64_t java_classes_size(const struct java_classes *classes, uint32_t class, uint32_t length)
{
	const struct java_class *own = &classes->list.items[class];
	int64_t bytes = own->base_bytes;
	int64_t mask = max64(classes->alignment, WORD) - 1;

	if (own->kind == CLASS_ARRAY)
		bytes += (int64_t)length * own->element_bytes;
	else if (own->kind == CLASS_STACK_CHUNK)
		bytes += (int64_t)length * WORD;
	else if (own->kind == CLASS_MIRROR && length < classes->list.count)
		bytes = max64(bytes, classes->list.items[length].mirror_bytes);
	return (bytes + mask) & ~mask;
}

static void free_fields(struct java_field *fields, size_t count)
{
	for (size_t i = 0; i < count; i++)
		free(fields[i].name);
	free(fields);
}

void java_classes_free(struct java_classes *classes)
{
	for (size_t i = 0; !classes->blocks.count && i < classes->list.count; i++) {
		struct java_class *class = &classes->list.items[i];

		free(class->name);
		free_fields(class->fields.items, class->fields.count);
		free_fields(class->statics.items, class->statics.count);
	}
	for (size_t i = 0; i < classes->blocks.count; i++)
		free(classes->blocks.items[i]);
	free(classes->blocks.items);
	free(classes->list.items);
	*classes = (struct java_classes){ 0 };
}
