// SPDX-License-Identifier: MIT
#include "user/tracer/vm_roots.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "user/heap/layout.h"
#include "user/tracer/archive_regions.h"
#include "user/tracer/class_loaders.h"
#include "user/tracer/oop_storage.h"

#define TRIES 4
#define MOST_BLOCKS (1 << 22)
#define MOST_ARCHIVED_ROOTS (1 << 20)
#define MOST_METHOD_TYPES (1 << 16)
/* A C++ class's static variables lie within this many words of one another. */
#define NEIGHBOUR_WORDS 192
#define SYSTEM_DICTIONARY                                                                          \
	"SystemDictionary::_well_known_klasses[SystemDictionary::Object_klass_knum]"
#define INVOKE_TABLE_BUCKETS 139
#define MONITORS_PER_BLOCK 128
#define MONITOR_PADDING 128
#define MOST_MONITOR_BYTES 512

struct vm_roots {
	const struct references *references;
	const struct jvm *jvm;
	struct class_table *classes;
	struct extent heap;
	uint64_t jni_globals;
	uint64_t storages[MOST_STORAGES];
	size_t storage_count;
	uint64_t invoke_table;
	struct address_list archived;
	bool has_read_archive;
	bool skips_archive;
	struct address_list found;
	char missing[sizeof(((struct heap_reading *)0)->why)];
};

static int note_missing(struct vm_roots *reader, const char *what)
{
	if (!*reader->missing)
		snprintf(reader->missing, sizeof(reader->missing), "%s could not be read", what);
	return 0;
}

const char *vm_roots_missing(const struct vm_roots *reader)
{
	return *reader->missing ? reader->missing : NULL;
}

/* NULL if no object of a known class is there. */
static const struct class_layout *layout_of(const struct vm_roots *reader, uint64_t address)
{
	return class_table_find(reader->classes, references_class(reader->references, address));
}

/* 0 if the slot holds something else. */
static uint64_t object_in(const struct vm_roots *reader, uint64_t slot)
{
	uint64_t address = references_decode(reader->references, slot, WORD);

	return address % WORD || address < reader->heap.bottom || address >= reader->heap.end
		       ? 0
		       : address;
}

/* False without memory. */
static bool add_if_in_heap(struct vm_roots *reader, uint64_t slot)
{
	return address_list_add(&reader->found, object_in(reader, slot));
}

static int read_storage(struct vm_roots *reader, uint64_t storage, const char *what)
{
	size_t before = reader->found.addresses.count;
	int error = -EAGAIN;

	for (int try = 0; try < TRIES && error == -EAGAIN; try++) {
		reader->found.addresses.count = before;
		error = oop_storage_read(reader->references, storage, &reader->found);
	}
	return error == -EAGAIN ? note_missing(reader, what) : error;
}

/* Before JDK 11 they are in a list of JNIHandleBlocks, whose free slots point to one another. */
static int read_jni_globals(struct vm_roots *reader)
{
	const struct vmstructs *vmstructs = &reader->jvm->vmstructs;
	uint64_t deleted = vmstructs_follow_static(vmstructs, "JNIHandles::_deleted_handle");
	struct handle_chunk block = { .count = HANDLES_PER_CHUNK, .next = reader->jni_globals };
	const char *what = "the JNI global references";

	if (known(vmstructs_find(vmstructs, "OopStorage")))
		return read_storage(reader, reader->jni_globals, what);
	for (int i = 0; block.next && block.count == HANDLES_PER_CHUNK; i++) {
		if (i == MOST_BLOCKS ||
		    !memory_read(reader->jvm->memory, block.next, &block, sizeof(block)) ||
		    block.count > HANDLES_PER_CHUNK)
			return note_missing(reader, what);
		for (size_t slot = 0; slot < block.count; slot++)
			if (block.handles[slot] != deleted &&
			    !add_if_in_heap(reader, block.handles[slot]))
				return -ENOMEM;
	}
	return 0;
}

static bool read_around(const struct jvm *jvm, const char *name,
			uint64_t words[2 * NEIGHBOUR_WORDS])
{
	int64_t middle = vmstructs_find(&jvm->vmstructs, name);
	size_t half = (size_t)NEIGHBOUR_WORDS * WORD;

	return known(middle) && memory_read(jvm->memory, middle - half, words, 2 * half);
}

/* Adds the objects that a static variable's neighbours point to, and tells if one is an error. */
static int read_neighbours(struct vm_roots *reader, const char *name, bool *has_error)
{
	uint64_t words[2 * NEIGHBOUR_WORDS];

	if (!read_around(reader->jvm, name, words))
		return note_missing(reader, "the JVM's static references");
	for (size_t i = 0; i < COUNT(words); i++) {
		uint64_t address = object_in(reader, words[i]);
		const struct class_layout *layout = layout_of(reader, address);

		if (!layout)
			continue;
		if (!address_list_add(&reader->found, address))
			return -ENOMEM;
		*has_error |= !strcmp(class_table_class(reader->classes, layout)->name,
				      "java.lang.OutOfMemoryError");
	}
	return 0;
}

/* Up to JDK 15 the JVM has references in static variables, of which vmStructs has only some. */
static int read_statics(struct vm_roots *reader)
{
	uint64_t deleted =
		vmstructs_follow_static(&reader->jvm->vmstructs, "JNIHandles::_deleted_handle");
	bool has_error = false;
	int error = read_neighbours(reader, "Universe::_collectedHeap", &has_error)
			    ?: read_neighbours(reader, SYSTEM_DICTIONARY, &has_error);

	if (!add_if_in_heap(reader, deleted))
		return -ENOMEM;
	return error || has_error ? error : note_missing(reader, "the JVM's preallocated objects");
}

/* A BasicHashtable starts with its size and its buckets. */
static uint64_t find_invoke_table(const struct jvm *jvm)
{
	uint64_t tables[2 * NEIGHBOUR_WORDS];
	uint64_t sizes[COUNT(tables)];

	if (!read_around(jvm, SYSTEM_DICTIONARY, tables))
		return 0;
	memory_gather(jvm->memory, tables, 0, 4, sizes, COUNT(tables));
	for (size_t i = 0; i < COUNT(tables); i++)
		if (sizes[i] == INVOKE_TABLE_BUCKETS)
			return tables[i];
	return 0;
}

/* Up to JDK 15, the MethodTypes of signature-polymorphic calls. */
static int read_method_types(struct vm_roots *reader)
{
	struct memory *memory = reader->jvm->memory;
	uint64_t buckets[INVOKE_TABLE_BUCKETS];
	const char *what = "the JVM's method types";
	int budget = MOST_METHOD_TYPES;
	struct {
		uint64_t hash, next, signature, mode, method, method_type;
	} entry;

	if (!reader->invoke_table ||
	    !memory_read(memory, memory_pointer(memory, reader->invoke_table + WORD), buckets,
			 sizeof(buckets)))
		return note_missing(reader, what);
	for (size_t i = 0; i < COUNT(buckets); i++)
		for (entry.next = buckets[i]; entry.next && budget-- > 0;) {
			if (!memory_read(memory, entry.next, &entry, sizeof(entry)))
				return note_missing(reader, what);
			if (!add_if_in_heap(reader, entry.method_type))
				return -ENOMEM;
		}
	return 0;
}

/* Up to JDK 14 a monitor in use keeps its object. The first of each block links the blocks. */
static int read_monitors(struct vm_roots *reader)
{
	const struct vmstructs *vmstructs = &reader->jvm->vmstructs;
	/* JDK 9 pads them without saying so. */
	int64_t size = known_or(vmstructs_find(vmstructs, "PaddedObjectMonitor"),
				round_up(vmstructs_find(vmstructs, "ObjectMonitor"),
					 reader->jvm->identity.jdk == 9 ? MONITOR_PADDING : WORD));
	int64_t offsets[] = {
		vmstructs_find(vmstructs, "ObjectMonitor::FreeNext|ObjectMonitor::_next_om"),
		vmstructs_find(vmstructs, "ObjectMonitor::_object"),
		vmstructs_find(vmstructs, "ObjectMonitor::_owner"),
	};
	uint64_t block = vmstructs_follow_static(
		vmstructs, "ObjectSynchronizer::gBlockList|ObjectSynchronizer::g_block_list");
	uint64_t words[MONITORS_PER_BLOCK * MOST_MONITOR_BYTES / WORD];
	const char *what = "the list of monitors";

	for (size_t i = 0; block && i < COUNT(offsets); i++)
		if (!known(offsets[i]) || offsets[i] > size - WORD || size > MOST_MONITOR_BYTES)
			return note_missing(reader, what);
	for (int i = 0; block; i++, block = words[offsets[0] / WORD]) {
		if (i == MOST_BLOCKS / MONITORS_PER_BLOCK ||
		    !memory_read(reader->jvm->memory, block, words, size * MONITORS_PER_BLOCK))
			return note_missing(reader, what);
		for (int64_t at = size; at < size * MONITORS_PER_BLOCK; at += size)
			if (words[(at + offsets[2]) / WORD] &&
			    !add_if_in_heap(reader, words[(at + offsets[1]) / WORD]))
				return -ENOMEM;
	}
	return 0;
}

/* From JDK 16, arrays among the JVM's own roots hold what the CDS archive put in the heap. */
static int add_archived_classes(struct vm_roots *reader, uint64_t array)
{
	const struct references *references = reader->references;
	const struct class_layout *layout = layout_of(reader, array);
	const struct java_class *class = layout ? class_table_class(reader->classes, layout) : NULL;

	if (!class || class->kind != CLASS_ARRAY || strcmp(class->name, "java.lang.Object[]") != 0)
		return 0;

	int64_t length =
		memory_number(reader->jvm->memory, array + references->objects.length_offset, 4);

	if (length <= 0 || length > MOST_ARCHIVED_ROOTS)
		return 0;

	uint64_t *objects = calloc(length, WORD);
	int error = objects ? 0 : -ENOMEM;

	if (objects && memory_read(reader->jvm->memory, array + class->base_bytes, objects,
				   length * references->size)) {
		/* In place, from the last, as narrow ones grow. */
		for (int64_t i = length; i--;) {
			uint64_t slot = 0;

			memcpy(&slot, (char *)objects + i * references->size, references->size);
			objects[i] = references_decode(references, slot, references->size);
		}
		error = class_table_add_archived(reader->classes, objects, length);
	}
	free(objects);
	return error;
}

static int read_storages(struct vm_roots *reader)
{
	const char *what = "the JVM's own global references";
	int error = 0;

	if (!reader->storage_count)
		return note_missing(reader, what);
	for (size_t i = 0; i < reader->storage_count && !error; i++) {
		if (reader->storages[i] != reader->jni_globals)
			error = read_storage(reader, reader->storages[i], what);
		/* The archive's arrays are in "VM Global". */
		for (size_t j = 0;
		     !i && !reader->skips_archive && j < reader->found.addresses.count && !error;
		     j++)
			error = add_archived_classes(reader, reader->found.addresses.items[j]);
	}
	return error;
}

static int read_archive_regions(struct vm_roots *reader)
{
	struct address_list *archived = &reader->archived;

	if (!reader->has_read_archive) {
		archived->addresses.count = 0;

		int error = archive_regions_read(reader->jvm, reader->classes, archived)
				    ?: class_table_add_archived(reader->classes,
								archived->addresses.items,
								archived->addresses.count);

		if (error)
			return error == -EIO ? note_missing(reader, "the CDS archive's objects")
					     : error;
		reader->has_read_archive = true;
	}
	for (size_t i = 0; i < archived->addresses.count; i++)
		if (!address_list_add(&reader->found, archived->addresses.items[i]))
			return -ENOMEM;
	return 0;
}

static int read_own(struct vm_roots *reader)
{
	int64_t jdk = reader->jvm->identity.jdk;
	int error = jdk >= 14 ? read_storages(reader) : 0;

	if (!error && jdk <= 15)
		error = read_statics(reader) ?: read_method_types(reader) ?: read_archive_regions(reader);
	if (!error && jdk <= 14)
		error = read_monitors(reader);
	return error;
}

/* Makes roots of what has been found. */
static int take_found(struct vm_roots *reader, enum root_kind kind, struct roots *roots)
{
	for (size_t i = 0; i < reader->found.addresses.count; i++)
		if (!roots_add(roots, (struct root){ reader->found.addresses.items[i], kind,
						     NO_THREAD, NO_FRAME }))
			return -ENOMEM;
	reader->found.addresses.count = 0;
	return 0;
}

int vm_roots_read(struct vm_roots *reader, struct roots *roots, struct fault *fault)
{
	reader->found.addresses.count = 0;
	*reader->missing = 0;

	int error = read_jni_globals(reader) ?: take_found(reader, ROOT_JNI_GLOBAL, roots);

	if (!error)
		error = read_own(reader) ?: take_found(reader, ROOT_VM, roots);
	if (error || !class_table_add_roots(reader->classes, roots))
		return fail(fault, ENOMEM, "out of memory for the roots of JVM %s",
			    reader->jvm->name);

	int64_t unread = class_table_unread(reader->classes);

	if (unread && !*reader->missing)
		snprintf(reader->missing, sizeof(reader->missing),
			 "the metadata of %" PRId64 " classes or class loaders could not be read",
			 unread);
	return 0;
}

void vm_roots_skip_archive(struct vm_roots *reader)
{
	reader->skips_archive = true;
}

int vm_roots_open(struct vm_roots **opened, struct references *references,
		  struct class_table *classes, struct fault *fault)
{
	const struct jvm *jvm = references->objects.jvm;
	struct vm_roots *reader = *opened = calloc(1, sizeof(*reader));

	if (!reader)
		return fail(fault, ENOMEM, "out of memory for the roots of JVM %s", jvm->name);
	*reader = (struct vm_roots){
		.references = references,
		.jvm = jvm,
		.classes = classes,
		.heap = heap_layout_range(jvm),
		.jni_globals =
			vmstructs_follow_static(&jvm->vmstructs, "JNIHandles::_global_handles"),
		.invoke_table = jvm->identity.jdk <= 15 ? find_invoke_table(jvm) : 0,
	};
	if (jvm->identity.jdk >= 14)
		reader->storage_count = oop_storage_find_strong(jvm, reader->storages);
	return 0;
}

void vm_roots_close(struct vm_roots *reader)
{
	if (!reader)
		return;
	free(reader->archived.addresses.items);
	free(reader->found.addresses.items);
	free(reader);
}
