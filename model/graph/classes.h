/* SPDX-License-Identifier: MIT */
/* The Java classes of an object graph. */
#pragma once

#include "model/array.h"
#include "model/events/heap.h"

#define NO_CLASS UINT32_MAX

/* HotSpot's BasicType. HPROF has the same numbers for the primitive types. */
enum java_type {
	JAVA_BOOLEAN = 4,
	JAVA_CHAR,
	JAVA_FLOAT,
	JAVA_DOUBLE,
	JAVA_BYTE,
	JAVA_SHORT,
	JAVA_INT,
	JAVA_LONG,
	JAVA_REFERENCE,
};

enum class_kind {
	CLASS_INSTANCE,
	CLASS_ARRAY,
	CLASS_MIRROR,	   /* java.lang.Class */
	CLASS_STACK_CHUNK, /* sized as an array of words */
};

/* Of a java.lang.ref.Reference's referent. */
enum strength {
	STRENGTH_STRONG,
	STRENGTH_SOFT,
	STRENGTH_WEAK,
	STRENGTH_FINAL,
	STRENGTH_PHANTOM
};

struct java_field {
	char *name;
	enum java_type type;
	uint32_t offset;   /* in the object's values: see graph_object */
	uint32_t declarer; /* a class */
	bool is_injected;  /* by the JVM: Java code does not see it */
};

struct java_class {
	char *name; /* as in Java source: byte[], java.util.HashMap$Node */
	enum class_kind kind;
	uint32_t super; /* or NO_CLASS */
	/* Addresses. An object keeps its class's mirror alive, with no edge of its own. */
	uint64_t mirror;
	uint64_t klass;	   /* in a JVM, while it is loaded; else 0 */
	uint64_t loader;   /* 0: the boot loader */
	bool is_permanent; /* never unloaded, so its mirror is a root */

	uint32_t base_bytes; /* an instance's size, or an array's header */
	uint32_t element_bytes;
	enum java_type element_type;
	uint32_t mirror_bytes;

	ARRAY(struct java_field) fields; /* of an instance, the inherited ones first */
	ARRAY(struct java_field) statics;
	enum strength strength;
	uint32_t referent;		 /* its index in `fields`, unless STRENGTH_STRONG */
	const struct java_field *number; /* an int or a long that the graph keeps; or NULL */
};

/* A class is known by its index. Start it zeroed, and set `alignment`. */
struct java_classes {
	ARRAY(struct java_class) list;
	uint32_t alignment; /* of objects */
	/* If there are any, all names and fields lie in these blocks, where classes may share them.
	 */
	ARRAY(void *) blocks;
	/* If this is set, the tracer asks it for each new class's `number`. */
	const struct java_field *(*choose_number)(const struct java_classes *classes,
						  const struct java_class *class);
};

/* `length` is as in graph_object. */
int64_t java_classes_size(const struct java_classes *classes, uint32_t class, uint32_t length);

/* Frees the names and fields too. */
void java_classes_free(struct java_classes *classes);
