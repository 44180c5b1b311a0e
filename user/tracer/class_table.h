/* SPDX-License-Identifier: MIT */
/* Every class that a JVM has loaded, with the layout of its objects. */
#pragma once

#include "model/graph/classes.h"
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

struct class_layout {
	uint64_t klass;
	uint32_t index;		      /* in the java_classes */
	struct reference_map fields;  /* with a Reference's referent, but not its `discovered` */
	struct reference_map statics; /* in its mirror */
};

struct class_table;

/* Adds to `classes`, which stays the caller's. */
int class_table_open(struct class_table **table, struct references *references,
		     struct java_classes *classes, struct fault *fault);
void class_table_close(struct class_table *table);

/*
 * Adds the classes that were loaded since, drops unloaded ones from the lookup, and reads where
 * each mirror and loader is now. Indexes stay. No other thread may use the table meanwhile.
 */
int class_table_refresh(struct class_table *table, struct fault *fault);

/* NULL unless that is a loaded class. It reads nothing from the JVM. */
const struct class_layout *class_table_find(const struct class_table *table, uint64_t klass);

/* The class that a mirror stands for, from a copy of its first `base_bytes`; NULL if none. */
const struct class_layout *class_table_mirrored(const struct class_table *table,
						const char *mirror);
