/* SPDX-License-Identifier: MIT */
/*
 * The classes, class loaders and roots of a JVM, in this process's memory, with wide references and
 * class pointers. For the unit tests and the fuzzers.
 */
#pragma once

#include "tests/unit/mock_jvm.h"
#include "user/tracer/class_loaders.h"
#include "user/tracer/vm_roots.h"

#define CLASSES_ADDRESS 0x30000000
#define MOCK_FIELDS 3
#define MOCK_FIRST_FIELD 16

enum {
	KLASS_OBJECT,
	KLASS_CLASS,
	KLASS_LOADER,
	KLASS_ERROR,
	KLASS_FIRST_FREE,
	MOCK_KLASSES = 8
};
enum {
	LOADER_BOOT,
	LOADER_PLUGIN,
	MOCK_LOADERS
};

struct mock_name {
	uint16_t length;
	char body[30];
};

struct mock_instance_klass {
	int32_t layout, static_words, vtable_length, itable_length, oop_map_count;
	uint64_t name, super, mirror, next, loader_data, pool, field_table, interfaces;
};

struct mock_klass {
	struct mock_instance_klass klass;
	uint32_t oop_maps[MOCK_FIELDS][2];
	uint64_t pool_cache;
	uint64_t constants[2 * MOCK_FIELDS];
	uint32_t table_length;
	union {
		uint16_t records[MOCK_FIELDS][6];
		uint8_t stream[2 + 5 * MOCK_FIELDS];
	};
	struct mock_name names[1 + 2 * MOCK_FIELDS];
};

struct mock_loader_data {
	uint64_t holder, loader;
	uint8_t unloading, of_one_class;
	uint64_t handles, classes, next;
};

struct mock_object {
	uint64_t mark, klass, fields[2];
};

struct mock_metadata {
	uint64_t head, heap, error, klass_offset, jni_globals;
	uint64_t heap_start, heap_words, invoke_table, invoke_header[2];
	uint64_t other_statics[192];
	uint64_t storage[2], active_array[4], block[66];
	struct mock_loader_data loaders[MOCK_LOADERS];
	struct handle_chunk chunks[MOCK_LOADERS];
	struct mock_klass klasses[MOCK_KLASSES];
	struct mock_object mirrors[MOCK_KLASSES], loader_object, error_object, global_object;
};

struct mock_classes {
	struct mock_metadata *memory;
	bool has_field_stream;
	struct jvm jvm;
	struct references references;
};

#define METADATA_STATIC(class, name, member)                                                       \
	{                                                                                          \
		class, name, "", 1, 0, CLASSES_ADDRESS + offsetof(struct mock_metadata, member)    \
	}

static const struct mock_field mock_class_fields[] = {
	METADATA_STATIC("ClassLoaderDataGraph", "_head", head),
	METADATA_STATIC("Universe", "_collectedHeap", heap),
	METADATA_STATIC("java_lang_Class", "_klass_offset", klass_offset),
	METADATA_STATIC("JNIHandles", "_global_handles", jni_globals),
	METADATA_STATIC("SystemDictionary",
			"_well_known_klasses[SystemDictionary::Object_klass_knum]", head),
	MOCK_FIELD("CollectedHeap", "_reserved", mock_metadata, heap_start),
	{ "MemRegion", "_start", "", 0, 0 },
	{ "MemRegion", "_word_size", "", 0, WORD },
	MOCK_FIELD("ClassLoaderData", "_class_loader", mock_loader_data, loader),
	MOCK_FIELD("ClassLoaderData", "_is_anonymous", mock_loader_data, of_one_class),
	MOCK_FIELD("ClassLoaderData", "_klasses", mock_loader_data, classes),
	MOCK_FIELD("ClassLoaderData", "_next", mock_loader_data, next),
	MOCK_FIELD("Klass", "_layout_helper", mock_instance_klass, layout),
	MOCK_FIELD("Klass", "_name", mock_instance_klass, name),
	MOCK_FIELD("Klass", "_super", mock_instance_klass, super),
	MOCK_FIELD("Klass", "_java_mirror", mock_instance_klass, mirror),
	MOCK_FIELD("Klass", "_next_sibling", mock_instance_klass, mirror),
	MOCK_FIELD("Klass", "_class_loader_data", mock_instance_klass, loader_data),
	MOCK_FIELD("Klass", "_vtable_len", mock_instance_klass, vtable_length),
	MOCK_FIELD("InstanceKlass", "_itable_len", mock_instance_klass, itable_length),
	MOCK_FIELD("InstanceKlass", "_constants", mock_instance_klass, pool),
	MOCK_FIELD("InstanceKlass", "_local_interfaces", mock_instance_klass, interfaces),
	MOCK_FIELD("InstanceKlass", "_static_field_size", mock_instance_klass, static_words),
	MOCK_FIELD("InstanceKlass", "_nonstatic_oop_map_size", mock_instance_klass, oop_map_count),
	{ "ConstantPool", "_cache", "", 0, 0 },
	MOCK_FIELD("Symbol", "_length", mock_name, length),
	MOCK_FIELD("Symbol", "_body", mock_name, body),
};

static inline uint64_t mock_name(struct mock_name *name, const char *text)
{
	name->length = snprintf(name->body, sizeof(name->body), "%s", text);
	return (uint64_t)name;
}

static inline uint64_t mock_handle(struct mock_metadata *memory, int loader, const void *object)
{
	struct handle_chunk *chunk = &memory->chunks[loader];

	chunk->handles[chunk->count] = (uint64_t)object;
	return (uint64_t)&chunk->handles[chunk->count++];
}

/* A subclass of Object. Each letter is the signature of a field: "f0", "f1" and so on. */
static inline struct mock_klass *mock_load(struct mock_classes *mock, int index, int loader,
					   const char *name, const char *signatures)
{
	struct mock_metadata *memory = mock->memory;
	struct mock_klass *class = &memory->klasses[index];
	int count = (int)strlen(signatures);

	*class = (struct mock_klass){ .klass = {
					      .layout = MOCK_FIRST_FIELD + count * WORD,
					      .super = index == KLASS_OBJECT
							       ? 0
							       : (uint64_t)memory->klasses,
					      .mirror = mock_handle(memory, loader,
								    &memory->mirrors[index]),
					      .next = memory->loaders[loader].classes,
					      .loader_data = (uint64_t)&memory->loaders[loader],
					      .pool = (uint64_t) & class->pool_cache,
					      .field_table = (uint64_t) & class->table_length,
				      } };
	class->klass.name = mock_name(class->names, name);
	class->table_length = mock->has_field_stream ? 2 + 5 * count : 6 * count;
	if (mock->has_field_stream)
		memcpy(class->stream, (uint8_t[]){ count + 1, 1 }, 2);
	for (size_t i = 0; signatures[i]; i++) {
		uint8_t offset = MOCK_FIRST_FIELD + i * WORD;

		class->constants[2 * i] =
			mock_name(&class->names[1 + 2 * i], (char[]){ 'f', (char)('0' + i), 0 });
		class->constants[2 * i + 1] =
			mock_name(&class->names[2 + 2 * i], (char[]){ signatures[i], 0 });
		if (mock->has_field_stream)
			memcpy(class->stream + 2 + 5 * i,
			       (uint8_t[]){ 2 * i + 1, 2 * i + 2, offset + 1, 1, 1 }, 5);
		else
			memcpy(class->records[i],
			       (uint16_t[]){ 0, 2 * i, 2 * i + 1, 0, offset << 2, 0 }, 12);
		if (signatures[i] == 'L')
			memcpy(class->oop_maps[class->klass.oop_map_count++],
			       (uint32_t[]){ offset, 1 }, WORD);
	}
	memory->mirrors[index] = (struct mock_object){ 1,
						       (uint64_t)&memory->klasses[KLASS_CLASS],
						       { (uint64_t) class } };
	memory->loaders[loader].classes = (uint64_t) class;
	return class;
}

/* With no class yet, at the address of any earlier one. */
static inline void mock_start_loader(struct mock_metadata *memory)
{
	memory->chunks[LOADER_PLUGIN].count = 0;
	memory->loaders[LOADER_PLUGIN] = (struct mock_loader_data){
		.loader = mock_handle(memory, LOADER_PLUGIN, &memory->loader_object),
		.handles = (uint64_t)&memory->chunks[LOADER_PLUGIN],
		.next = (uint64_t)&memory->loaders[LOADER_BOOT],
	};
	memory->head = (uint64_t)&memory->loaders[LOADER_PLUGIN];
}

/* Four classes of the boot loader, another loader, and one JNI global reference. */
static inline void mock_classes_reset(struct mock_classes *mock)
{
	struct mock_metadata *memory = mock->memory;

	*memory = (struct mock_metadata){
		.heap = (uint64_t)memory,
		.error = (uint64_t)&memory->error_object,
		.klass_offset = MOCK_FIRST_FIELD,
		.jni_globals = (uint64_t)memory->storage,
		.heap_start = (uint64_t)memory->mirrors,
		.heap_words = (sizeof(*memory) - offsetof(struct mock_metadata, mirrors)) / WORD,
		.invoke_table = (uint64_t)memory->invoke_header,
		.invoke_header = { 139, CLASSES_ADDRESS - 4 * KB },
		.storage = { 0, (uint64_t)memory->active_array },
		.active_array = { 1, 1, 1, (uint64_t)memory->block },
		.block = { (uint64_t)&memory->global_object, [64] = 1, (uint64_t)memory->storage },
		.loaders[LOADER_BOOT].handles = (uint64_t)&memory->chunks[LOADER_BOOT],
		.loader_object.klass = (uint64_t)&memory->klasses[KLASS_LOADER],
		.error_object.klass = (uint64_t)&memory->klasses[KLASS_ERROR],
		.global_object.klass = (uint64_t)&memory->klasses[KLASS_OBJECT],
	};
	mock_load(mock, KLASS_OBJECT, LOADER_BOOT, "java/lang/Object", "");
	mock_load(mock, KLASS_CLASS, LOADER_BOOT, "java/lang/Class", "J");
	mock_load(mock, KLASS_LOADER, LOADER_BOOT, "java/lang/ClassLoader", "L");
	mock_load(mock, KLASS_ERROR, LOADER_BOOT, "java/lang/OutOfMemoryError", "");
	mock_start_loader(memory);
}

/* All of them share one memory, with zeros around it. */
static inline void mock_classes_open(struct mock_classes *mock, bool has_field_stream)
{
	static char *mapped;
	struct mock_field fields[128] = { MOCK_FIELD(
		"InstanceKlass", has_field_stream ? "_fieldinfo_stream" : "_fields",
		mock_instance_klass, field_table) };
	const uint64_t types[64][5] = {
		{ (uint64_t) "InstanceKlass", [4] = sizeof(struct mock_instance_klass) },
		{ (uint64_t) "ClassLoaderData", [4] = sizeof(struct mock_loader_data) },
		{ (uint64_t) "ConstantPool", [4] = WORD },
		{ (uint64_t) "OopStorage", [4] = WORD },
	};
	const uint64_t constants[64][2] = { 0 };
	const void *const tables[] = { fields, types, constants };
	const uint64_t strides[] = { sizeof(*fields), sizeof(*types), sizeof(*constants) };
	struct fault fault;

	if (!mapped)
		mapped = mmap((void *)(CLASSES_ADDRESS - 64 * KB), 128 * KB, PROT_READ | PROT_WRITE,
			      MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0);
	*mock = (struct mock_classes){ (struct mock_metadata *)CLASSES_ADDRESS, has_field_stream };
	mock->jvm.identity.jdk = 11;
	mock->jvm.memory = &mock->jvm.process.memory;
	mock->references = (struct references){
		.objects = { .jvm = &mock->jvm, .alignment = WORD, .length_offset = 2 * WORD },
		.size = WORD,
	};
	memcpy(fields + 1, mock_class_fields, sizeof(mock_class_fields));
	mock_export_tables(&mock->jvm, tables, strides);
	if (mapped == MAP_FAILED || process_open(&mock->jvm.process, getpid(), &fault) ||
	    vmstructs_read(&mock->jvm.vmstructs, mock->jvm.memory, &mock->jvm.symbols))
		abort();
	memset(&mock->jvm.symbols, 0, sizeof(mock->jvm.symbols));
	mock_classes_reset(mock);
}
