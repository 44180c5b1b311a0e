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
