/* SPDX-License-Identifier: MIT */
/* Walking the objects of a part of the heap: all of them, or what a CPU budget allows. */
#pragma once

#include "user/heap/objects.h"

struct address_range {
	uint64_t start; /* of an object */
	uint64_t end;
};

struct walker {
	struct objects objects;
	struct object_class classes[2048];
	int percent; /* of one core */
	int64_t most_credit_ns;
	int64_t credit_ns;
	int64_t credited_ns;
	double ns_per_byte;
};

struct visitor {
	/* `follows`: the object before it in the heap was the last one visited. */
	void (*visit)(void *context, uint64_t address, const struct object *object, bool follows);
	void *context;
	/* Optional: before the objects that start in a stretch of the heap. */
	void (*enter)(void *context, const struct address_range *range, int64_t bytes);
};

enum walked {
	WALKED_NOTHING,
	WALKED_SOME, /* windows spread over it, or all but a part that could not be parsed */
	WALKED_ALL,
};

/*
 * The CPU budget is a token bucket. `most_credit_ns`, its size, is the longest that one walk may
 * hold up its caller.
 */
bool walker_init(struct walker *walker, const struct jvm *jvm, int percent, int64_t most_credit_ns);

enum walked walker_walk(struct walker *walker, const struct address_range *ranges, size_t count,
			struct visitor visitor);
