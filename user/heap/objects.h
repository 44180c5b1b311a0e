/* SPDX-License-Identifier: MIT */
/* Parsing the header and size of a Java object from a copy of the heap. */
#pragma once

#include "user/hotspot/jvm.h"

/* An object's header and an array's length lie within this many bytes. */
#define OBJECT_HEAD_BYTES 24
/* Of the class pointer in a compact header. */
#define COMPACT_CLASS_SHIFT 42

struct object_class {
	uint64_t address;
	int32_t layout;	       /* Klass::_layout_helper; 0: not a class */
	bool is_mirror;	       /* java.lang.Class, whose instances differ in size */
	int stack_size_offset; /* in a StackChunk, whose instances do too; else 0 */
};

struct objects {
	const struct jvm *jvm;
	bool compact;
	bool narrow_classes;
	bool narrow_references;
	uint64_t class_base;
	int class_shift;
	int length_offset;
	int64_t alignment;
	int64_t mirror_size_offset;
	struct object_class *classes; /* a cache */
	size_t class_slots;
};

struct object {
	uint64_t class;
	int64_t size;
	int age;	 /* UNKNOWN while a lock has displaced the header */
	int data_offset; /* of an array's elements; 0 for any other object */
	int64_t data_bytes;
};

/* Parsing needs `classes`, which stays the caller's; `slots` is a power of two, or 0. */
bool objects_init(struct objects *objects, const struct jvm *jvm, struct object_class *classes,
		  size_t slots);

/* From an object's first two words; 0 if it has none. */
uint64_t objects_class(const struct objects *objects, const char *head);

/* After classes may have been unloaded. */
void objects_forget(struct objects *objects);

/*
 * `head` holds OBJECT_HEAD_BYTES from `address`. With `known_only`, only classes that were met
 * before count, which makes it cheap and safe to ask at any address whether an object starts there.
 */
bool objects_parse(struct objects *objects, uint64_t address, const char *head, bool known_only,
		   struct object *object);
