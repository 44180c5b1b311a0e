/* SPDX-License-Identifier: MIT */
/* What the parts of the writer share. */
#pragma once

#include "model/graph/graph.h"
#include "user/hprof/output.h"

#define NO_PLACE UINT32_MAX

struct written_class {
	uint64_t id;	 /* 0 if it is left out */
	uint32_t mirror; /* a node, or NO_NODE */
	bool has_instances;
	bool has_hidden_field; /* it declares HPROF_HIDDEN_FIELD */
	uint64_t first_symbol; /* its name, followed by those of its statics and its own fields */

	/* In an instance's record */
	uint32_t bytes;
	uint32_t *places; /* by slot */
	uint32_t hidden_place;
};

struct hprof_writer {
	const struct graph *graph;
	struct hprof_output *output;
	uint64_t *addresses;	       /* by node */
	struct written_class *classes; /* as the graph's */
	uint64_t unused_id;	       /* and all above it */
	ARRAY(uint32_t) hiders;	       /* the instances that have hidden references */
	ARRAY(uint8_t) fields;	       /* room for any instance's */
	uint64_t hidden_class_id;      /* 0 if there are none */
	uint64_t hidden_symbol;	       /* HPROF_HIDDEN_FIELD, followed by HPROF_HIDDEN_CLASS */
	uint32_t mirror_class;	       /* or NO_CLASS */
	uint32_t reference_bytes;      /* in the JVM's heap */
	uint64_t mirror_symbols;       /* the first of its fields' names, in angle brackets */
	uint64_t thread_symbols;       /* the first */

	const uint8_t *values; /* or NULL */
	uint64_t value_bytes;
	bool is_big_endian;
};

/* Some readers want the records of each kind together, so each part writes in several steps. */

/* writer_classes.c. A class's serial number is its index plus one. */

uint64_t hprof_writer_unused_id(struct hprof_writer *writer);
/* Gives a class and its superclasses an id, if they have none. */
void hprof_writer_need_class(struct hprof_writer *writer, uint32_t class);
int hprof_writer_place_fields(struct hprof_writer *writer);
/* Writes a class's name as a symbol, and returns its id. */
uint64_t hprof_writer_name_class(struct hprof_writer *writer, const char *name);
void hprof_writer_name_classes(struct hprof_writer *writer);
void hprof_writer_load_class(struct hprof_writer *writer, uint32_t serial, uint64_t id,
			     uint64_t name);
void hprof_writer_load_classes(struct hprof_writer *writer);
int hprof_writer_dump_classes(struct hprof_writer *writer);

/* writer_roots.c. A thread's serial number is its index plus one. */

void hprof_writer_name_threads(struct hprof_writer *writer);
int hprof_writer_trace_threads(struct hprof_writer *writer);
void hprof_writer_dump_roots(struct hprof_writer *writer);
/* For an object whose holder the format cannot tell. */
void hprof_writer_dump_unknown_root(struct hprof_writer *writer, uint64_t address);

/* Where so many bytes of an object's values are, from an offset; NULL if they are not kept. */
static inline const uint8_t *hprof_writer_values(const struct hprof_writer *writer,
						 const struct graph_object *object, uint64_t offset,
						 uint64_t bytes)
{
	return object->values_at && object->values_at + offset + bytes <= writer->value_bytes
		       ? writer->values + object->values_at + offset
		       : NULL;
}

static inline void hprof_writer_copy_value(const struct hprof_writer *writer, uint8_t *to,
					   const uint8_t *from, uint32_t bytes)
{
	for (uint32_t i = 0; i < bytes; i++)
		to[i] = from[writer->is_big_endian ? i : bytes - 1 - i];
}

/* It leaves `to` as it is for a reference, and for a value that is not kept. */
static inline void hprof_writer_copy_field(const struct hprof_writer *writer, uint8_t *to,
					   const struct graph_object *object,
					   const struct java_field *field)
{
	uint32_t bytes = hprof_type_bytes(field->type, 0);
	const uint8_t *from = hprof_writer_values(writer, object, field->offset, bytes);

	if (from)
		hprof_writer_copy_value(writer, to, from, bytes);
}
