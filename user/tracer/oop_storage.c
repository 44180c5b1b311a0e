// SPDX-License-Identifier: MIT
#include "user/tracer/oop_storage.h"

#include <ctype.h>
#include <string.h>

#define SLOTS_PER_BLOCK 64
#define MOST_BLOCKS (1 << 24)
#define BATCH 64
#define NAME_BYTES 48
#define MOST_BSS_BYTES (16 * MB)
#define SEARCH_BYTES (16 * KB)

/* vmStructs has none of their fields. Each block names its storage, which confirms all three. */
struct remote_storage {
	uint64_t name;
	uint64_t active_array;
};

struct remote_array {
	uint64_t capacity;
	uint64_t count;
	uint64_t readers;
};

struct remote_block {
	uint64_t slots[SLOTS_PER_BLOCK];
	uint64_t allocated;
	uint64_t owner;
};

bool address_list_add(struct address_list *list, uint64_t address)
{
	if (address && !ARRAY_RESERVE(&list->addresses, list->addresses.count + 1))
		return false;
	if (address)
		list->addresses.items[list->addresses.count++] = address;
	return true;
}

static bool read_storage(struct memory *memory, uint64_t address, struct remote_storage *storage,
			 struct remote_array *array)
{
	return address && memory_read(memory, address, storage, sizeof(*storage)) &&
	       memory_read(memory, storage->active_array, array, sizeof(*array)) &&
	       array->capacity && array->count <= array->capacity && array->capacity <= MOST_BLOCKS;
}

static int read_blocks(const struct references *references, uint64_t storage, uint64_t pointers,
		       size_t count, struct address_list *objects)
{
	struct memory *memory = references->objects.jvm->memory;
	struct remote_block blocks[BATCH];
	uint64_t addresses[BATCH];

	if (!memory_read(memory, pointers, addresses, count * WORD))
		return -EAGAIN;
	memory_gather(memory, addresses, 0, sizeof(*blocks), (uint64_t *)blocks, count);
	for (const struct remote_block *block = blocks; block < blocks + count; block++) {
		if (block->owner != storage)
			return -EAGAIN;
		for (uint64_t left = block->allocated; left; left &= left - 1) {
			uint64_t slot = block->slots[__builtin_ctzll(left)];

			if (!address_list_add(objects, references_decode(references, slot, WORD)))
				return -ENOMEM;
		}
	}
	return 0;
}

int oop_storage_read(const struct references *references, uint64_t address,
		     struct address_list *objects)
{
	struct memory *memory = references->objects.jvm->memory;
	struct remote_storage storage, storage_after;
	struct remote_array array, array_after;
	int error = 0;

	if (!read_storage(memory, address, &storage, &array))
		return -EAGAIN;
	for (size_t first = 0; first < array.count && !error; first += BATCH)
		error = read_blocks(references, address,
				    storage.active_array + sizeof(array) + first * WORD,
				    min64(BATCH, (int64_t)(array.count - first)), objects);
	/* The last block takes the place of one that is deleted. */
	if (!error && (!read_storage(memory, address, &storage_after, &array_after) ||
		       array_after.count < array.count))
		return -EAGAIN;
	return error;
}

static bool read_name(struct memory *memory, uint64_t address, char name[NAME_BYTES])
{
	struct remote_storage storage;
	struct remote_array array;

	if (!read_storage(memory, address, &storage, &array))
		return false;
	memory_string(memory, storage.name, name, NAME_BYTES);
	for (const char *letter = name; *letter; letter++)
		if (!isascii(*letter) || !isprint(*letter))
			return false;
	return *name;
}

/* The strong ones among the neighbours of a pointer to a storage, if they are the set. */
static size_t take_neighbours(struct memory *memory, uint64_t at, uint64_t storages[MOST_STORAGES])
{
	char name[NAME_BYTES];
	bool has_global = false;
	size_t count = 0;

	for (int i = 0;
	     i < MOST_STORAGES / 2 && read_name(memory, memory_pointer(memory, at - WORD), name);
	     i++)
		at -= WORD;
	for (int i = 0; i < MOST_STORAGES; i++, at += WORD) {
		storages[count] = memory_pointer(memory, at);
		if (!read_name(memory, storages[count], name))
			break;
		if (!strcasecmp(name, "VM Global")) {
			uint64_t global = storages[count];

			storages[count] = storages[0];
			storages[0] = global;
			has_global = true;
		}
		count += !strcasestr(name, "weak");
	}
	return has_global ? count : 0;
}

static size_t search(struct memory *memory, uint64_t start, uint64_t end, uint64_t member,
		     uint64_t storages[MOST_STORAGES])
{
	uint64_t words[SEARCH_BYTES / WORD];
	size_t count = 0;

	for (uint64_t at = start; at + WORD <= end && !count; at += sizeof(words)) {
		size_t length = min64(sizeof(words), (int64_t)(end - at)) / WORD;

		if (!memory_read(memory, at, words, length * WORD))
			continue;
		for (size_t i = 0; i < length && !count; i++)
			if (words[i] == member)
				count = take_neighbours(memory, at + i * WORD, storages);
	}
	return count;
}

/*
 * vmStructs does not have the set, and a stripped libjvm has no symbol for it. It is an array in
 * .bss, one of whose elements is known. The linker usually puts it a little after JNIHandles.
 */
size_t oop_storage_find_strong(const struct jvm *jvm, uint64_t storages[MOST_STORAGES])
{
	uint64_t known_at =
		known_or(vmstructs_find(&jvm->vmstructs, "JNIHandles::_global_handles"), 0);
	uint64_t member = memory_pointer(jvm->memory, known_at);
	GElf_Shdr section;

	if (!member || !image_section(&jvm->library.image, ".bss", &section) ||
	    section.sh_size > MOST_BSS_BYTES)
		return 0;

	uint64_t start = jvm->library.bias + section.sh_addr;

	if (known_at - start >= section.sh_size)
		return 0;
	return search(jvm->memory, known_at, start + section.sh_size, member, storages)
		       ?: search(jvm->memory, start, known_at, member, storages);
}
