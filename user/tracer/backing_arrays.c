// SPDX-License-Identifier: MIT
#include "user/tracer/backing_arrays.h"

#define MOST_ROOTS 128
#define HEAD_WORDS 8

struct root_heads {
	const struct root_scan *scan;
	size_t count;
	const struct class_layout *layouts[MOST_ROOTS];
	uint64_t words[MOST_ROOTS][HEAD_WORDS];
};

static bool refers_to(const struct root_heads *heads, size_t index, uint64_t target)
{
	const struct references *references = heads->scan->references;
	const struct class_layout *layout = heads->layouts[index];

	if (!layout || class_table_class(heads->scan->classes, layout)->strength != STRENGTH_STRONG)
		return false;
	for (uint32_t i = 0; i < layout->fields.count; i++) {
		size_t offset = layout->fields.slots[i].offset;
		uint64_t value = 0;

		if (offset + references->size > sizeof(*heads->words))
			continue;
		memcpy(&value, (const char *)heads->words[index] + offset, references->size);
		if (references_decode(references, value, references->size) == target)
			return true;
	}
	return false;
}

static bool is_backing_array(const struct root_heads *heads, size_t index, uint64_t address)
{
	const struct class_layout *layout = heads->layouts[index];

	if (!layout || class_table_class(heads->scan->classes, layout)->kind != CLASS_ARRAY)
		return false;
	for (size_t owner = 0; owner < heads->count; owner++)
		if (refers_to(heads, owner, address))
			return true;
	return false;
}

void backing_arrays_drop(const struct root_scan *scan, struct roots *roots, size_t first)
{
	struct root_heads heads = { scan, min64((int64_t)(roots->list.count - first), MOST_ROOTS) };
	struct root *innermost = roots->list.items + roots->list.count - heads.count;
	uint64_t addresses[MOST_ROOTS] = { 0 };

	for (size_t i = 0; i < heads.count; i++)
		addresses[i] = root_scan_can_read(scan, innermost[i].address, sizeof(*heads.words))
				       ? innermost[i].address
				       : 0;
	memory_gather(scan->jvm->memory, addresses, 0, sizeof(*heads.words),
		      (uint64_t *)heads.words, heads.count);
	for (size_t i = 0; i < heads.count; i++)
		heads.layouts[i] = class_table_find(
			scan->classes,
			objects_class(&scan->references->objects, (const char *)heads.words[i]));
	roots->list.count -= heads.count;
	for (size_t i = 0; i < heads.count; i++)
		if (!is_backing_array(&heads, i, addresses[i]))
			roots->list.items[roots->list.count++] = innermost[i];
}
