/* SPDX-License-Identifier: MIT */
/*
 * Following references in the Java heap. A collection may move any object at any time, so each is
 * checked against its class, and no address is worth keeping.
 */
#pragma once

#include "user/heap/objects.h"
#include "user/heap/zgc_forwardings.h"

/* The regions from which Shenandoah is evacuating objects. */
struct collection_set {
	uint64_t bottom; /* of the heap */
	int region_shift;
	uint64_t regions;
	bool *has_region; /* NULL while it has none */
};

struct references {
	struct objects objects;
	struct object_class classes[2]; /* only the arrays of strings are parsed */
	int size;
	uint64_t base;
	int shift;
	/* Where a reference may be out of date: from what it holds to where the object is now. */
	uint64_t (*resolve)(const struct references *references, uint64_t pointer);
	struct zgc_heap zgc;
	/* Whoever keeps one of these up to date spares `resolve` its reads of the JVM. */
	const struct zgc_forwardings *forwardings;
	const struct collection_set *collection_set;
	/* Learned from the first String */
	uint64_t string_class;
	int64_t value_offset;
	int64_t coder_offset;
};

bool references_init(struct references *references, const struct jvm *jvm);

/* The current address of the object in a field or handle of `size` bytes; 0 for null. */
static inline uint64_t references_decode(const struct references *references, uint64_t reference,
					 int size)
{
	if (reference && size < WORD)
		reference = references->base + (reference << references->shift);
	return reference && references->resolve ? references->resolve(references, reference)
						: reference;
}

/* What references_decode_local() needs for a JavaThread. Read it along with the stack. */
void references_thread_colours(const struct references *references, uint64_t thread,
			       struct stack_colours *colours);

/*
 * As references_decode(), for a slot of the frame at `frame_sp`, or with 0 for a thread's handles
 * and fields. A StackChunk's colour is the word that follows its stack.
 */
uint64_t references_decode_local(const struct references *references,
				 const struct stack_colours *colours, uint64_t frame_sp,
				 uint64_t reference, int size);

/* The object that a field refers to, or 0. */
uint64_t references_follow(const struct references *references, uint64_t object, int64_t offset);

/* An object's class, or 0. */
uint64_t references_class(const struct references *references, uint64_t object);

/* A String as UTF-8, cut to fit. Leaves `to` alone if that is no String. */
bool references_string(struct references *references, uint64_t string, char *to, size_t size);
