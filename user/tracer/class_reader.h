/* SPDX-License-Identifier: MIT */
/* Reads what HotSpot's metadata says of classes, many of them in each system call. */
#pragma once

#include "model/graph/classes.h"
#include "user/hotspot/jvm.h"

#define CLASS_BATCH 32

/* What does not change in a Klass, and tells it from a later one at the same address. */
struct klass_identity {
	uint64_t name; /* a Symbol */
	uint64_t super;
	int32_t layout; /* Klass::_layout_helper */
	uint32_t static_words;
};

struct klass_header {
	uint64_t address;
	struct klass_identity identity;
	uint64_t mirror; /* its handle or, before JDK 10, the object; 0 until it is defined */
	uint64_t loader_data;
	uint64_t next; /* in its loader's list */
	/* Of an InstanceKlass */
	uint64_t pool;
	uint64_t field_table;
	uint64_t interfaces;
	uint64_t oop_maps;
	uint32_t oop_map_count;
};

struct declared_field {
	char *name; /* in the blocks of the java_classes */
	uint32_t offset;
	enum java_type type;
	bool is_static;
	bool is_injected;
};

struct oop_map {
	uint32_t offset;
	uint32_t count;
};

/* It holds until the next batch. */
struct class_description {
	bool is_read;
	char name[CLASS_NAME_BYTES];
	const struct declared_field *fields;
	size_t field_count;
	const struct oop_map *oop_maps;
	const uint64_t *interfaces; /* those that it names itself */
	size_t interface_count;
	uint64_t resolved_references; /* a handle; 0 until the class is linked */
};

struct class_reader;

/* -ENOTSUP if vmStructs does not describe classes. */
int class_reader_open(struct class_reader **opened, const struct jvm *jvm,
		      struct java_classes *classes);
void class_reader_close(struct class_reader *reader);

/* Zeroed memory that is freed with the java_classes, or NULL. */
void *class_reader_allocate(struct class_reader *reader, size_t bytes);
char *class_reader_keep(struct class_reader *reader, const char *text);

bool class_reader_header(const struct class_reader *reader, uint64_t klass,
			 struct klass_header *header);

/* Up to CLASS_BATCH of them. One that cannot be read has no name. */
void class_reader_headers(const struct class_reader *reader, const uint64_t *klasses, size_t count,
			  struct klass_header *headers);
int class_reader_describe(struct class_reader *reader, const struct klass_header *headers,
			  size_t count, struct class_description *descriptions);

/* After a series of batches: a Symbol is freed with the last class that uses it. */
void class_reader_forget_symbols(struct class_reader *reader);
