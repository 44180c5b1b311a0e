/* SPDX-License-Identifier: MIT */
/* The classes of a dump: from their records to those of a graph. */
#pragma once

#include "model/graph/graph.h"
#include "user/hprof/symbols.h"

#define CATALOG_CACHE_BITS 10
/* No class of java.lang has more, so a search for a field of one stops here. */
#define HPROF_MOST_CORE_FIELDS 64

struct dumped_class {
	struct hprof_class record;
	size_t first_field; /* in the catalog's `fields` */
	uint64_t offset;
	uint32_t index; /* in the graph; NO_CLASS until it is defined */
	bool is_tried;
	uint16_t depth; /* how many superclasses it has */
};

struct reference_place {
	uint32_t offset;
	uint32_t slot;
};

/* How to read an instance's record. The fields' offsets count in it. */
struct instance_format {
	uint32_t bytes;
	ARRAY(struct reference_place) references;
	/* Offsets, or UNKNOWN */
	int64_t stack_words; /* of a StackChunk's `size` */
	int64_t java_thread; /* of a Thread's `eetop` */
};

/* Start it zeroed, and set the first three. */
struct hprof_catalog {
	struct graph *graph;
	struct hprof_records *records;
	struct hprof_symbols *symbols;

	struct id_map names; /* of classes, by their ids */
	struct id_map names_by_serial;
	ARRAY(struct dumped_class) dumped;
	struct id_map dumped_by_id;
	ARRAY(struct hprof_field) fields;

	/* Once the classes are defined */
	ARRAY(struct instance_format) formats; /* by class */
	int64_t inheritable_fields;
	uint32_t mirror_class;
	uint32_t hidden_class; /* HPROF_HIDDEN_CLASS, or NO_CLASS */
	uint32_t primitive_arrays[JAVA_REFERENCE];
	struct id_entry cache[1 << CATALOG_CACHE_BITS];
};

/* Takes a record that loads or dumps a class. */
void hprof_catalog_take(struct hprof_catalog *catalog, struct hprof_record *record);
/* After the symbols are loaded. A class that cannot be defined is noted as damage. */
int hprof_catalog_define(struct hprof_catalog *catalog);
void hprof_catalog_free(struct hprof_catalog *catalog);

/* The class of that id, or NO_CLASS. */
uint32_t hprof_catalog_find(struct hprof_catalog *catalog, uint64_t id);
/* The value of a boot class's static, or 0. */
uint64_t hprof_catalog_static(struct hprof_catalog *catalog, const char *class, const char *name);
/* It is in angle brackets if the static is no Java field. */
const char *hprof_catalog_static_name(struct hprof_catalog *catalog,
				      const struct hprof_field *field);
/* Spells the class that has this name in the dump. */
void hprof_catalog_spell(struct hprof_catalog *catalog, uint64_t name, char to[CLASS_NAME_BYTES]);

/* NO_CLASS if there is none. */
uint32_t hprof_boot_class(const struct java_classes *classes, const char *name);
/* The first of that name, from the topmost superclass down; or NULL, as for NO_CLASS. */
const struct java_field *hprof_field(const struct java_classes *classes, uint32_t class,
				     const char *name);

/* Whether an id can be an object's address. */
static inline bool hprof_is_address(uint64_t id)
{
	return id && id < PLAUSIBLE_MAX && id % WORD == 0;
}
