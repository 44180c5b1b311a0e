// SPDX-License-Identifier: MIT
#include "user/hotspot/vmstructs.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "model/number.h"
#include "user/util/text.h"

/* HotSpot has some two thousand fields, types and constants. */
#define SLOTS 4096
#define MAX_NAME 80
#define BATCH 64

struct vmstructs_entry {
	uint64_t hash;
	int64_t value;
};

/* The layouts of VMStructEntry and VMTypeEntry; the JVM's own strides confirm them. */
struct remote_field {
	uint64_t class_name;
	uint64_t field_name;
	uint64_t type_name;
	int32_t is_static;
	uint64_t offset;
	uint64_t address;
};

struct remote_type {
	uint64_t name;
	uint64_t superclass;
	int32_t traits[3];
	uint64_t size;
};

struct remote_constant {
	uint64_t name;
	int32_t value;
};

enum table {
	FIELDS,
	TYPES,
	CONSTANTS,
};

union remote_entry {
	uint64_t name;
	struct remote_field field;
	struct remote_type type;
	struct remote_constant constant;
};

/* The slot that has the hash, or the empty one where it belongs. */
static struct vmstructs_entry *slot_for(const struct vmstructs *vmstructs, uint64_t hash)
{
	size_t at = (uint32_t)(hash >> 32) % vmstructs->slots;

	while (vmstructs->entries[at].hash && vmstructs->entries[at].hash != hash)
		at = at + 1 < vmstructs->slots ? at + 1 : 0;
	return &vmstructs->entries[at];
}

/* `serve` keeps a table for each JVM. Without memory for a smaller one, it stays as it is. */
static void shrink(struct vmstructs *vmstructs)
{
	struct vmstructs small = *vmstructs;

	small.slots = vmstructs->count + vmstructs->count / 3 + 1;
	small.entries = calloc(small.slots, sizeof(*small.entries));
	if (!small.entries)
		return;
	for (size_t i = 0; i < vmstructs->slots; i++)
		if (vmstructs->entries[i].hash)
			*slot_for(&small, vmstructs->entries[i].hash) = vmstructs->entries[i];
	free(vmstructs->entries);
	*vmstructs = small;
}

static int add(struct vmstructs *vmstructs, const char *name, uint64_t value)
{
	uint64_t hash = text_hash(name, strlen(name));

	if (++vmstructs->count == SLOTS)
		return -E2BIG;
	*slot_for(vmstructs, hash) =
		(struct vmstructs_entry){ hash, value <= INT64_MAX ? (int64_t)value : UNKNOWN };
	return 0;
}

static int add_entry(struct vmstructs *vmstructs, const union remote_entry *entry, enum table table)
{
	char name[2 * MAX_NAME + 2];

	memory_string(vmstructs->memory, entry->name, name, MAX_NAME);
	if (table == CONSTANTS)
		return add(vmstructs, name, (uint32_t)entry->constant.value);
	if (table == TYPES)
		return add(vmstructs, name, entry->type.size);
	memory_string(vmstructs->memory, entry->field.field_name, stpcpy(strchr(name, 0), "::"),
		      MAX_NAME);
	return add(vmstructs, name,
		   entry->field.is_static ? entry->field.address : entry->field.offset);
}

static int read_table(struct vmstructs *vmstructs, uint64_t table_at, uint64_t stride_at,
		      enum table table)
{
	static const size_t strides[] = { sizeof(struct remote_field), sizeof(struct remote_type),
					  sizeof(struct remote_constant) };
	struct memory *memory = vmstructs->memory;
	size_t stride = strides[table];
	uint64_t at = memory_pointer(memory, table_at);
	char batch[BATCH * sizeof(union remote_entry)];

	/* Until the library's constructors have run, the table is not there. */
	if (!at || memory_number(memory, stride_at, WORD) != (int64_t)stride)
		return -EAGAIN;
	for (int i = 0;; i++) {
		union remote_entry entry = { 0 };

		/* More of the library's data follows the table, so a batch may overshoot. */
		if (i % BATCH == 0 && !memory_read(memory, at + i * stride, batch, BATCH * stride))
			return -EFAULT;
		memcpy(&entry, batch + i % BATCH * stride, stride);
		if (!entry.name)
			return 0;

		int error = add_entry(vmstructs, &entry, table);

		if (error)
			return error;
	}
}

int vmstructs_read(struct vmstructs *vmstructs, struct memory *memory,
		   const struct symbols *symbols)
{
	const uint64_t *at = symbols->addresses;
	struct page_cache cache;

	*vmstructs =
		(struct vmstructs){ memory, calloc(SLOTS, sizeof(struct vmstructs_entry)), SLOTS };
	if (!vmstructs->entries)
		return -ENOMEM;
	memory_cache_begin(memory, &cache);

	int error =
		read_table(vmstructs, at[SYMBOL_VM_STRUCTS], at[SYMBOL_VM_STRUCT_STRIDE], FIELDS);

	if (!error)
		error = read_table(vmstructs, at[SYMBOL_VM_TYPES], at[SYMBOL_VM_TYPE_STRIDE],
				   TYPES);
	if (!error)
		error = read_table(vmstructs, at[SYMBOL_VM_CONSTANTS],
				   at[SYMBOL_VM_CONSTANT_STRIDE], CONSTANTS);
	if (!error)
		shrink(vmstructs);
	return memory_cache_end(memory) ? error : -ESRCH;
}

void vmstructs_free(struct vmstructs *vmstructs)
{
	free(vmstructs->entries);
	vmstructs->entries = NULL;
}

int64_t vmstructs_find(const struct vmstructs *vmstructs, const char *names)
{
	for (;; names++) {
		size_t length = strcspn(names, "|");
		const struct vmstructs_entry *entry =
			vmstructs->entries ? slot_for(vmstructs, text_hash(names, length)) : NULL;

		if (entry && entry->hash)
			return entry->value;
		names += length;
		if (!*names)
			return UNKNOWN;
	}
}

static uint64_t static_address(const struct vmstructs *vmstructs, const char *names)
{
	return known_or(vmstructs_find(vmstructs, names), 0);
}

uint64_t vmstructs_member(const struct vmstructs *vmstructs, uint64_t object, const char *names)
{
	int64_t offset = vmstructs_find(vmstructs, names);

	return object && known(offset) ? object + offset : 0;
}

uint64_t vmstructs_follow(const struct vmstructs *vmstructs, uint64_t object, const char *names)
{
	return memory_pointer(vmstructs->memory, vmstructs_member(vmstructs, object, names));
}

uint64_t vmstructs_follow_static(const struct vmstructs *vmstructs, const char *names)
{
	return memory_pointer(vmstructs->memory, static_address(vmstructs, names));
}

uint64_t vmstructs_heap(const struct vmstructs *vmstructs)
{
	return vmstructs_follow_static(vmstructs, "Universe::_collectedHeap");
}

int64_t vmstructs_number(const struct vmstructs *vmstructs, uint64_t object, const char *names,
			 size_t size)
{
	return memory_number(vmstructs->memory, vmstructs_member(vmstructs, object, names), size);
}

int64_t vmstructs_static_number(const struct vmstructs *vmstructs, const char *names, size_t size)
{
	return memory_number(vmstructs->memory, static_address(vmstructs, names), size);
}

int vmstructs_list(const struct vmstructs *vmstructs, uint64_t list, uint64_t *items, int room)
{
	uint64_t data = vmstructs_follow(vmstructs, list, "GrowableArray<int>::_data");
	int64_t count = vmstructs_number(vmstructs, list,
					 "GrowableArrayBase::_len|GenericGrowableArray::_len", 4);

	return count > 0 && count <= room &&
			       memory_read(vmstructs->memory, data, items, count * WORD)
		       ? (int)count
		       : 0;
}
