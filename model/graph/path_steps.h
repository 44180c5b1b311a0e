/* SPDX-License-Identifier: MIT */
/* The steps that paths from the roots are made of, numbered by their text. */
#pragma once

#include "model/graph/key_table.h"
#include "model/graph/selection.h"

#define NO_STEP NO_VALUE
#define MOST_STEPS (1U << 28)
/* Stands in a step's text for the name of the thread or pool, which is chosen last. */
#define THREAD_MARK "\1"

enum step_kind {
	STEP_ROOT,
	STEP_PERMANENT_CLASS, /* from the virtual root to a mirror */
	STEP_OWN_CLASS,	      /* from a loader to the mirror of a class that no other defines */
	STEP_OTHER_CLASS,
	STEP_STATIC,
	STEP_FIELD,
	STEP_ELEMENT, /* of an array, at any index */
};

struct path_step {
	enum step_kind kind;
	bool is_ambiguous; /* a static of a class that several loaders define */
	char *text;
};

struct path_steps {
	const struct selection *selection;
	ARRAY(struct path_step) list;
	struct key_table by_text;
	struct key_table by_slot;
};

/* `pool` tells apart steps of one text. Both return NO_STEP without memory. */
uint32_t path_steps_named(struct path_steps *steps, enum step_kind kind, const char *pool,
			  const char *text);
uint32_t path_steps_of_edge(struct path_steps *steps, const struct graph_object *from,
			    uint32_t slot);

/* NO_NODE unless the class names an object that is a mirror, and stands for it. */
uint32_t mirror_node(const struct graph *graph, uint32_t class);

/* Appends a name from the JVM, made safe as by copy_name(). */
void path_text_add(char text[PATH_BYTES], const char *before, const char *name);
/* Appends "Class.field", if the slot is a static of that mirror, and returns whether it is. */
bool path_text_add_static(char text[PATH_BYTES], const struct graph *graph,
			  const struct graph_object *mirror, uint32_t slot);
/* Appends "Class.field" for any other slot, or the class of an array. */
void path_text_add_field(char text[PATH_BYTES], const struct java_classes *classes,
			 const struct java_class *class, uint32_t slot);

void path_steps_free(struct path_steps *steps);
