// SPDX-License-Identifier: MIT
/* The readers of classes and of the JVM's roots, on metadata that changes between readings. */
#include "tests/fuzz/patch.h"
#include "tests/unit/mock_classes.h"

static void check_map(struct reference_map map, uint32_t bytes, size_t slots)
{
	for (size_t i = 0; i < map.count; i++)
		if (map.slots[i].offset + WORD > bytes || map.slots[i].slot >= slots ||
		    (i && map.slots[i].slot <= map.slots[i - 1].slot))
			abort();
}

/* What the tracer relies on. */
static void check(const struct mock_classes *mock, const struct class_table *table,
		  const struct java_classes *classes)
{
	for (int i = 0; i < MOCK_KLASSES; i++) {
		const struct class_layout *layout =
			class_table_find(table, (uint64_t)&mock->memory->klasses[i]);

		if (!layout)
			continue;

		const struct java_class *class = &classes->list.items[layout->index];

		if (!*class->name || (class->super != NO_CLASS && class->super >= layout->index))
			abort();
		check_map(layout->fields, class->base_bytes, class->fields.count);
		check_map(layout->statics, class->mirror_bytes, UINT32_MAX);
	}
}

static void apply(struct mock_classes *mock, struct patch patch)
{
	/* An address in the metadata, in place of one in the other mock. */
	if (patch.form / 4 % 4 >= 2) {
		patch.value = (int32_t)(CLASSES_ADDRESS +
					(uint32_t)patch.value * WORD % sizeof(*mock->memory));
		patch.form = 3;
	}
	patch_apply(&patch, mock->memory, sizeof(*mock->memory));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static struct mock_classes mocks[2];
	struct mock_classes *mock = &mocks[size % 2];
	struct java_classes classes = { 0 };
	struct class_table *table = NULL;
	struct vm_roots *reader = NULL;
	struct patch patch;
	struct fault fault;

	if (!mock->memory)
		mock_classes_open(mock, size % 2);
	mock_classes_reset(mock);
	mock_load(mock, KLASS_FIRST_FREE, LOADER_PLUGIN, "a/Plugin", "LIL");
	mock_load(mock, KLASS_FIRST_FREE + 1, LOADER_BOOT, "java/lang/ref/WeakReference", "LL");
	mock_name(&mock->memory->klasses[KLASS_FIRST_FREE + 1].names[1], "referent");
	mock_name(&mock->memory->klasses[KLASS_FIRST_FREE + 1].names[3], "next");
	while (patch_next(&patch, &data, &size)) {
		struct roots roots = { 0 };

		apply(mock, patch);
		if (patch.target % 4 && size >= sizeof(patch))
			continue;
		if (table ? class_table_refresh(table, &fault)
			  : class_table_open(&table, &mock->references, &classes, &fault))
			continue;
		if ((!reader && vm_roots_open(&reader, &mock->references, table, &fault)) ||
		    vm_roots_read(reader, &roots, &fault))
			abort();
		check(mock, table, &classes);
		roots_free(&roots);
	}
	vm_roots_close(reader);
	class_table_close(table);
	java_classes_free(&classes);
	return 0;
}
