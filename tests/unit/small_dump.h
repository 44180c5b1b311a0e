/* SPDX-License-Identifier: MIT */
/* A small HPROF file, spelled out here without the product's writer. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/* Ids. Those of objects are as far apart as under compressed oops. */
enum {
	DUMP_OBJECT_CLASS = 0x1000,
	DUMP_CLASS_CLASS = 0x1100,
	DUMP_STRING_CLASS = 0x1200,
	DUMP_THREAD_CLASS = 0x1300,
	DUMP_REFERENCE_CLASS = 0x1400,
	DUMP_WEAK_CLASS = 0x1500,
	DUMP_ARRAY_CLASS = 0x1600,
	DUMP_NODE_CLASS = 0x1700,
	DUMP_PLUGIN_CLASS = 0x1800,

	DUMP_NAME_BYTES = 0x10000,
	DUMP_NAME = DUMP_NAME_BYTES + 24,
	DUMP_THREAD = DUMP_NAME + 24,
	DUMP_TABLE = 0x20000, /* static shop.Node.table: the first node, null, a weak reference */
	DUMP_NODE = DUMP_TABLE + 32, /* in a cycle with the next */
	DUMP_NEXT_NODE = DUMP_NODE + 24,
	DUMP_WEAK = DUMP_NEXT_NODE + 24,
	DUMP_WEAK_NODE = DUMP_WEAK + 16,
	DUMP_LOCAL_NODE = DUMP_WEAK_NODE + 24, /* holds the loader */
	DUMP_LOADER = DUMP_LOCAL_NODE + 24,
	DUMP_CONSTANTS = DUMP_LOADER + 16, /* the plugin's resolved references */
	DUMP_GARBAGE = DUMP_CONSTANTS + 16,
	DUMP_PADDING_CLASS = 0x30000,
	DUMP_PADDING_INSTANCE = 0x40000,
	DUMP_PADDING = 0x100000,
};

#define DUMP_VALUE 0x1122334455667788
#define DUMP_SYMBOLS 64

/* Set the first members, and zero the rest. */
struct small_dump {
	uint8_t *bytes; /* with room for all of it */
	int id_bytes;
	int padding_arrays; /* of `padding_bytes` each, after the thread's name */
	uint32_t padding_bytes;
	int padding_classes; /* with no name, and an instance each that nothing holds */
	bool has_late_classes;
	bool has_open_segment; /* as JDK 8 leaves the one that it is writing */

	size_t size;
	size_t record;
	size_t objects_start;
	size_t roots_start;
	const char *symbols[DUMP_SYMBOLS];
};

static inline void dump_number(struct small_dump *dump, uint64_t number, int bytes)
{
	while (bytes--)
		dump->bytes[dump->size++] = number >> 8 * bytes;
}

static inline void dump_id(struct small_dump *dump, uint64_t id)
{
	dump_number(dump, id, dump->id_bytes);
}

static inline void dump_text(struct small_dump *dump, const char *text)
{
	while (*text)
		dump_number(dump, *text++, 1);
}

static inline void dump_begin(struct small_dump *dump, int tag)
{
	dump_number(dump, tag, 1);
	dump_number(dump, 0, 8);
	dump->record = dump->size;
}

static inline void dump_end(struct small_dump *dump)
{
	size_t end = dump->size;

	dump->size = dump->record - 4;
	dump_number(dump, end - dump->record, 4);
	dump->size = end;
}

static inline void dump_symbol_id(struct small_dump *dump, const char *text)
{
	int id = 0;

	while (strcmp(dump->symbols[id], text) != 0)
		id++;
	dump_id(dump, id + 1);
}

static const struct dump_class {
	uint64_t id, super, loader;
	const char *name;
	struct dump_field {
		const char *name;
		int type;
		uint64_t value;
	} statics[2], fields[2];
} dump_classes[] = {
	{ DUMP_WEAK_CLASS, DUMP_REFERENCE_CLASS, 0, "java/lang/ref/WeakReference" },
	{ DUMP_OBJECT_CLASS, 0, 0, "java/lang/Object" },
	{ DUMP_CLASS_CLASS, DUMP_OBJECT_CLASS, 0, "java/lang/Class",
	  .fields = { { "classLoader", 2 } } },
	{ DUMP_STRING_CLASS, DUMP_OBJECT_CLASS, 0, "java/lang/String",
	  .fields = { { "coder", 8 }, { "value", 2 } } },
	{ DUMP_THREAD_CLASS, DUMP_OBJECT_CLASS, 0, "java/lang/Thread",
	  .fields = { { "eetop", 11 }, { "name", 2 } } },
	{ DUMP_REFERENCE_CLASS, DUMP_OBJECT_CLASS, 0, "java/lang/ref/Reference",
	  .fields = { { "referent", 2 } } },
	{ DUMP_ARRAY_CLASS, DUMP_OBJECT_CLASS, 0, "[Ljava/lang/Object;" },
	{ DUMP_NODE_CLASS,
	  DUMP_OBJECT_CLASS,
	  0,
	  "shop/Node",
	  { { "count", 11, DUMP_VALUE + 1 }, { "table", 2, DUMP_TABLE } },
	  { { "number", 11 }, { "next", 2 } } },
	{ DUMP_PLUGIN_CLASS,
	  DUMP_OBJECT_CLASS,
	  DUMP_LOADER,
	  "shop/Plugin",
	  { { "<resolved_references>", 2, DUMP_CONSTANTS } } },
};

#define DUMP_CLASSES (sizeof(dump_classes) / sizeof(*dump_classes))
#define DUMP_NODE_SERIAL 8

static inline void dump_symbol(struct small_dump *dump, const char *text)
{
	int id = 0;

	if (!text)
		return;
	while (dump->symbols[id])
		id++;
	dump->symbols[id] = text;
	dump_begin(dump, 0x01);
	dump_id(dump, id + 1);
	dump_text(dump, text);
	dump_end(dump);
}

static inline void dump_names_and_stack(struct small_dump *dump)
{
	for (size_t i = 0; i < DUMP_CLASSES; i++) {
		dump_symbol(dump, dump_classes[i].name);
		for (int j = 0; j < 2; j++) {
			dump_symbol(dump, dump_classes[i].statics[j].name);
			dump_symbol(dump, dump_classes[i].fields[j].name);
		}
		dump_begin(dump, 0x02);
		dump_number(dump, i + 1, 4);
		dump_id(dump, dump_classes[i].id);
		dump_number(dump, 0, 4);
		dump_symbol_id(dump, dump_classes[i].name);
		dump_end(dump);
	}
	dump_symbol(dump, "run");
	dump_begin(dump, 0x04);
	dump_id(dump, 77);
	for (int i = 0; i < 3; i++)
		dump_symbol_id(dump, "run");
	dump_number(dump, DUMP_NODE_SERIAL, 4);
	dump_number(dump, 42, 4);
	dump_end(dump);
	dump_begin(dump, 0x05);
	dump_number(dump, 5, 4); /* its serial number, its thread's, and its length */
	dump_number(dump, 3, 4);
	dump_number(dump, 1, 4);
	dump_id(dump, 77);
	dump_end(dump);
}

static inline void dump_head(struct small_dump *dump, int tag, uint64_t id)
{
	dump_number(dump, tag, 1);
	dump_id(dump, id);
	dump_number(dump, 0, 4);
}

static inline int dump_type_bytes(const struct small_dump *dump, int type)
{
	return type == 2 ? dump->id_bytes : type == 8 ? 1 : 8;
}

static inline void dump_fields(struct small_dump *dump, const struct dump_field fields[2],
			       bool has_values)
{
	dump_number(dump, !!fields[0].name + !!fields[1].name, 2);
	for (int i = 0; i < 2 && fields[i].name; i++) {
		dump_symbol_id(dump, fields[i].name);
		dump_number(dump, fields[i].type, 1);
		if (has_values)
			dump_number(dump, fields[i].value, dump_type_bytes(dump, fields[i].type));
	}
}

static inline void dump_class_record(struct small_dump *dump, const struct dump_class *class)
{
	dump_head(dump, 0x20, class->id);
	dump_id(dump, class->super);
	dump_id(dump, class->loader);
	for (int i = 0; i < 4; i++)
		dump_id(dump, 0);
	dump_number(dump, 0, 4 + 2);
	dump_fields(dump, class->statics, true);
	dump_fields(dump, class->fields, false);
}

static inline void dump_class_records(struct small_dump *dump)
{
	dump_begin(dump, 0x1c);
	for (size_t i = 0; i < DUMP_CLASSES; i++)
		dump_class_record(dump, &dump_classes[i]);
	for (int i = 0; i < dump->padding_classes; i++)
		dump_class_record(dump, &(struct dump_class){ DUMP_PADDING_CLASS + i * 0x100,
							      DUMP_NODE_CLASS, DUMP_GARBAGE });
	dump_end(dump);
}

/* With a number of so many bytes, and then a reference. */
static inline void dump_instance(struct small_dump *dump, uint64_t id, uint64_t class,
				 int number_bytes, uint64_t reference)
{
	dump_head(dump, 0x21, id);
	dump_id(dump, class);
	dump_number(dump, number_bytes + dump->id_bytes, 4);
	dump_number(dump, number_bytes == 8 ? DUMP_VALUE : 0, number_bytes);
	dump_id(dump, reference);
}

static inline void dump_array_head(struct small_dump *dump, uint64_t id, bool is_bytes,
				   uint32_t length)
{
	dump_head(dump, is_bytes ? 0x23 : 0x22, id);
	dump_number(dump, length, 4);
	if (is_bytes)
		dump_number(dump, 8, 1);
	else
		dump_id(dump, DUMP_ARRAY_CLASS);
}

static inline void dump_objects(struct small_dump *dump)
{
	dump_array_head(dump, DUMP_NAME_BYTES, true, 5);
	dump_text(dump, "batch");
	for (int i = 0; i < dump->padding_classes; i++)
		dump_instance(dump, DUMP_PADDING_INSTANCE + i * 24, DUMP_PADDING_CLASS + i * 0x100,
			      8, 0);
	for (int i = 0; i < dump->padding_arrays; i++) {
		dump_array_head(dump, DUMP_PADDING + i * (dump->padding_bytes + 16), true,
				dump->padding_bytes);
		memset(dump->bytes + dump->size, i, dump->padding_bytes);
		dump->size += dump->padding_bytes;
	}
	dump_instance(dump, DUMP_NAME, DUMP_STRING_CLASS, 1, DUMP_NAME_BYTES);
	dump_instance(dump, DUMP_THREAD, DUMP_THREAD_CLASS, 8, DUMP_NAME);
	dump_array_head(dump, DUMP_TABLE, false, 3);
	dump_id(dump, DUMP_NODE);
	dump_id(dump, 0);
	dump_id(dump, DUMP_WEAK);
	dump_instance(dump, DUMP_NODE, DUMP_NODE_CLASS, 8, DUMP_NEXT_NODE);
	dump_instance(dump, DUMP_NEXT_NODE, DUMP_NODE_CLASS, 8, DUMP_NODE);
	dump_instance(dump, DUMP_WEAK, DUMP_WEAK_CLASS, 0, DUMP_WEAK_NODE);
	dump_instance(dump, DUMP_WEAK_NODE, DUMP_NODE_CLASS, 8, 0);
	dump_instance(dump, DUMP_LOCAL_NODE, DUMP_NODE_CLASS, 8, DUMP_LOADER);
	dump_instance(dump, DUMP_LOADER, DUMP_REFERENCE_CLASS, 0, 0);
	dump_array_head(dump, DUMP_CONSTANTS, false, 0);
	dump_instance(dump, DUMP_GARBAGE, DUMP_NODE_CLASS, 8, 0);
}

/* A root of thread 3. */
static inline void dump_root(struct small_dump *dump, int tag, uint64_t id, uint32_t number)
{
	dump_number(dump, tag, 1);
	dump_id(dump, id);
	dump_number(dump, 3, 4);
	dump_number(dump, number, 4);
}

static inline void dump_build(struct small_dump *dump)
{
	dump_text(dump, "JAVA PROFILE 1.0.2");
	dump_number(dump, dump->id_bytes, 1 + 4);
	dump_number(dump, 1700000000000, 8);
	dump_names_and_stack(dump);
	if (!dump->has_late_classes)
		dump_class_records(dump);
	dump_begin(dump, 0x1c);
	dump->objects_start = dump->size;
	dump_objects(dump);
	if (dump->has_open_segment)
		return;
	dump_end(dump);
	if (dump->has_late_classes)
		dump_class_records(dump);
	dump->roots_start = dump->size;
	dump_begin(dump, 0x1c);
	dump_root(dump, 0x08, DUMP_THREAD, 5);
	dump_root(dump, 0x03, DUMP_LOCAL_NODE, 0);
	dump_end(dump);
	dump_begin(dump, 0x2c);
}
