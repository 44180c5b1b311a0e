/* SPDX-License-Identifier: MIT */
/* The constants of HPROF 1.0.2, whose numbers are big-endian. */
#pragma once

#include "model/graph/classes.h"

#define HPROF_MAGIC "JAVA PROFILE 1.0."
/* The magic, a digit and a null; the size of an id; milliseconds since 1970. */
#define HPROF_VERSION_BYTES (sizeof(HPROF_MAGIC) + 1)
#define HPROF_HEADER_BYTES (HPROF_VERSION_BYTES + 12)
/* A tag, a time and a length. */
#define HPROF_RECORD_HEADER_BYTES 9
/* Tells the tags inside a heap dump record from the others. It is not in the file. */
#define HPROF_IN_HEAP 0x100

enum hprof_tag {
	HPROF_UTF8 = 0x01,
	HPROF_LOAD_CLASS = 0x02,
	HPROF_FRAME = 0x04,
	HPROF_TRACE = 0x05,
	HPROF_START_THREAD = 0x0a,
	HPROF_HEAP_DUMP = 0x0c,
	HPROF_CONTROL_SETTINGS = 0x0e,
	HPROF_SEGMENT = 0x1c,
	HPROF_END = 0x2c,

	HPROF_ROOT_JNI_GLOBAL = HPROF_IN_HEAP | 0x01,
	HPROF_ROOT_JNI_LOCAL,
	HPROF_ROOT_JAVA_FRAME,
	HPROF_ROOT_NATIVE_STACK,
	HPROF_ROOT_STICKY_CLASS,
	HPROF_ROOT_THREAD_BLOCK,
	HPROF_ROOT_MONITOR,
	HPROF_ROOT_THREAD,
	HPROF_CLASS = HPROF_IN_HEAP | 0x20,
	HPROF_INSTANCE,
	HPROF_OBJECT_ARRAY,
	HPROF_PRIMITIVE_ARRAY,
	HPROF_ROOT_UNKNOWN = HPROF_IN_HEAP | 0xff,
};

/* The type of a reference. The other types have the numbers of java_type. */
#define HPROF_TYPE_OBJECT 2
/* Of each java_type, from JAVA_BOOLEAN on. */
#define HPROF_SIGNATURES "ZCFDBSIJL"

/*
 * The format has no place for references that are no field. As in HotSpot's dumps, a class has them
 * as statics with names in angle brackets. Another object has a field of this name, which leads to
 * an array of this class, whose id lies inside the object.
 */
#define HPROF_HIDDEN_FIELD "<references>"
#define HPROF_HIDDEN_CLASS HPROF_HIDDEN_FIELD "[]"
#define HPROF_HIDDEN_ARRAY_OFFSET WORD

static inline uint32_t hprof_type_bytes(enum java_type type, uint32_t reference_bytes)
{
	return type == JAVA_REFERENCE ? reference_bytes : 1U << (type & 3);
}

static inline const char *hprof_array_name(enum java_type primitive)
{
	static const char *const names[] = { "boolean[]", "char[]",  "float[]", "double[]",
					     "byte[]",	  "short[]", "int[]",	"long[]" };

	return names[primitive - JAVA_BOOLEAN];
}

/* A stack chunk's words are followed by a bit for each reference that they could hold. */
static inline uint32_t hprof_chunk_length(uint32_t stack_words, uint32_t reference_bytes)
{
	return stack_words + divide_up((int64_t)stack_words * (WORD / reference_bytes), 64);
}
