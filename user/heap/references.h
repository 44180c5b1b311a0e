/* SPDX-License-Identifier: MIT */
/*
 * Following references in the Java heap. A collection may move any object at any time, so each is
 * checked against its class, and no address is worth keeping.
 */
#pragma once

#include "user/heap/objects.h"

struct references {
	struct objects objects;
	struct object_class classes[2]; /* only the arrays of strings are parsed */
	int size;
	uint64_t base;
	int shift;
	bool coloured; /* generational ZGC */
	/* Learned from the first String */
	uint64_t string_class;
	int64_t value_offset;
	int64_t coder_offset;
};

bool references_init(struct references *references, const struct jvm *jvm);

/* The object that a reference of `size` bytes stands for. */
uint64_t references_decode(const struct references *references, uint64_t reference, int size);

/* The object that a field refers to, or 0. */
uint64_t references_follow(const struct references *references, uint64_t object, int64_t offset);

/* An object's class, or 0. */
uint64_t references_class(const struct references *references, uint64_t object);

/* A String as UTF-8, cut to fit. Leaves `to` alone if that is no String. */
bool references_string(struct references *references, uint64_t string, char *to, size_t size);
