/* SPDX-License-Identifier: MIT */
/* Klass, HotSpot's description of a Java class: its name, superclasses and fields. */
#pragma once

#include "model/events/heap.h"
#include "user/hotspot/vmstructs.h"

/* A Symbol's text, cut to fit. Empty if it cannot be read. */
void klass_symbol(const struct vmstructs *vmstructs, uint64_t symbol, char *to, size_t size);

/* The Symbol at an index of a constant pool. */
uint64_t klass_constant(const struct vmstructs *vmstructs, uint64_t pool, int64_t index);

/* As in Java source: byte[], java.util.HashMap$Node. Empty if it cannot be read. */
void klass_name(const struct vmstructs *vmstructs, uint64_t class, char *to, size_t size);

/* The same, from the Symbol of its name. */
void klass_spell(const struct vmstructs *vmstructs, uint64_t symbol, char *to, size_t size);

/* The same, from its internal name: [B, java/util/HashMap$Node. */
void klass_spell_text(const char *internal, char *to, size_t size);

/* The class itself or the superclass of that name, or 0. */
uint64_t klass_ancestor(const struct vmstructs *vmstructs, uint64_t class, const char *name);

/* The offset of a field that the class itself declares, or UNKNOWN. */
int64_t klass_field(const struct vmstructs *vmstructs, uint64_t class, const char *name);

/* A stream of HotSpot's UNSIGNED5 numbers. From JDK 20, `bias` is 1: no byte is zero. */
struct unsigned5 {
	const uint8_t *at;
	const uint8_t *end;
	int bias;
};

/* UNKNOWN past the end. */
int64_t unsigned5_next(struct unsigned5 *stream);

/* An InstanceKlass's table of fields: an array with a 32-bit length, and then its elements. */
#define KLASS_FIELD_TABLE "InstanceKlass::_fieldinfo_stream|InstanceKlass::_fields"
#define FIELD_TABLE_OFFSET 4

struct field_table {
	struct unsigned5 rest;
	int64_t left; /* UNKNOWN up to JDK 20, whose records have a fixed size */
};

struct field_record {
	/* Indexes in the constant pool or, for an injected field, in vmSymbols. */
	uint32_t name;
	uint32_t signature;
	uint32_t offset;
	bool is_static;
	bool is_injected;
};

/* The size of the elements of a table of that length, or UNKNOWN. */
int64_t klass_field_table_bytes(const struct vmstructs *vmstructs, int64_t length);

/* From a copy of the elements, which must outlast it. */
struct field_table klass_field_table(const struct vmstructs *vmstructs, const void *bytes,
				     size_t size);
bool klass_next_field(struct field_table *table, struct field_record *field);
