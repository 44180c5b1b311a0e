/* SPDX-License-Identifier: MIT */
/* Every class that a JVM has loaded, with the layout of its objects. */
#pragma once

#include "model/graph/classes.h"
#include "model/graph/roots.h"
#include "user/heap/references.h"

struct reference_slot {
	uint32_t offset;
	uint32_t slot; /* as in graph_edge */
};

/* Where an object's references are, in rising order of their slots. */
struct reference_map {
	const struct reference_slot *slots;
	uint32_t count;
};

struct inactive_layout;

/* It stays in place until the table is closed. Its offsets lie within the object or mirror. */
struct class_layout {
	uint64_t klass;
	uint32_t index;		      /* in the java_classes */
	struct reference_map fields;  /* with a Reference's referent, but not its `discovered` */
	struct reference_map statics; /* in its mirror */
	const struct inactive_layout *inactive; /* NULL unless it is a Reference */
};

struct class_table;

/* Adds to `classes`, which stays the caller's. */
int class_table_open(struct class_table **opened, struct references *references,
		     struct java_classes *classes, struct fault *fault);
void class_table_close(struct class_table *table);

/*
 * Adds the classes that were loaded since, drops unloaded ones from the lookup, and reads where
 * each mirror and loader is now. Indexes stay. No other thread may use the table meanwhile.
 * -EAGAIN: the JVM kept changing its list of class loaders.
 */
int class_table_refresh(struct class_table *table, struct fault *fault);

/* NULL unless that is a loaded class. It reads nothing from the JVM. */
const struct class_layout *class_table_find(const struct class_table *table, uint64_t klass);

/* The class that a mirror stands for, from a copy of its first `base_bytes`; NULL if none. */
const struct class_layout *class_table_mirrored(const struct class_table *table,
						const char *mirror);

const struct reference_map *class_table_of_reference(const struct class_table *table,
						     const struct class_layout *layout,
						     const char *object);

/*
 * The references of an instance, from a copy of it: its `fields` and, for an inactive Reference,
 * `discovered`, which then links the pending list.
 */
static inline const struct reference_map *class_table_references(const struct class_table *table,
								 const struct class_layout *layout,
								 const char *object)
{
	return layout->inactive ? class_table_of_reference(table, layout, object) : &layout->fields;
}

/* The rest is for vm_roots. */

const struct java_class *class_table_class(const struct class_table *table,
					   const struct class_layout *layout);

/*
 * The CDS archive puts mirrors and instances in the heap before their classes are loaded. Adds the
 * classes of such mirrors among these objects.
 */
int class_table_add_archived(struct class_table *table, const uint64_t *objects, size_t count);

/* Adds what classes and their loaders keep alive, as of the last refresh. False without memory. */
bool class_table_add_roots(const struct class_table *table, struct roots *roots);

/* How many classes and class loaders could not be read in the last refresh. */
int64_t class_table_unread(const struct class_table *table);
