/* SPDX-License-Identifier: MIT */
/* The inside of a class table, for the files that make it up. */
#pragma once

#include "user/tracer/class_layouts.h"
#include "user/tracer/class_loaders.h"

/* Addresses that are read in one system call. */
#define GATHERED 256

struct class_entry {
	struct class_layout layout;
	struct klass_identity identity;
	struct loader_data *owner; /* NULL while it is only archived, and once it is unloaded */
	struct class_entry *older; /* of the same owner */
	uint64_t mirror_handle;
	uint64_t references_handle;
	uint64_t references; /* the array of what its constant pool has resolved */
};

/* A class that is not in the table yet. */
struct found_class {
	struct klass_header header;
	struct loader_data *owner;
};

struct held_object {
	const struct loader_data *holder;
	uint64_t address;
};

/* A class, and an interface that it implements. */
struct implementation {
	const struct class_entry *entry;
	uint64_t interface;
};

struct class_table {
	struct address_map by_klass;
	struct address_map by_mirror_handle;
	struct address_map by_references_handle;
	const struct references *references;
	const struct jvm *jvm;
	struct java_classes *classes;
	struct layout_builder builder;
	struct class_loaders loaders;
	int64_t klass_offset; /* in a mirror */
	bool unloads;
	ARRAY(struct class_entry *) entries;
	size_t placed; /* the entries whose statics have been placed */
	ARRAY(struct found_class) found;
	ARRAY(struct held_object) held; /* by the handles that are no class's own */
	ARRAY(struct implementation) implementations;
	int64_t unread;
};

static inline struct class_entry *find_entry(const struct class_table *table, uint64_t klass)
{
	return RECORD_OF(address_map_find(&table->by_klass, klass), struct class_entry,
			 layout.klass);
}

static inline struct java_class *class_of(const struct class_table *table,
					  const struct class_entry *entry)
{
	return &table->classes->list.items[entry->layout.index];
}

static inline bool is_boot(const struct class_table *table, const struct loader_data *data)
{
	return data == table->loaders.list.items[table->loaders.list.count - 1];
}

/* Brings the entries in line with the loaders, which have just been read. */
int class_entries_update(struct class_table *table);

/* For class_loaders_refresh(). */
void class_entries_drop(void *table, struct loader_data *data);
