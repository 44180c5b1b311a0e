/* SPDX-License-Identifier: MIT */
/* Objects' primitive values, kept in an unlinked file for a heap dump that is to reveal them. */
#pragma once

#include "model/graph/graph.h"
#include "user/util/fault.h"

/*
 * An instance's values are the bytes that its fields' offsets count in; a mirror's hold its statics
 * too. A primitive array's are its elements alone.
 */
struct object_values {
	int fd;
	uint64_t size;
	bool is_big_endian; /* the reader sets it */
};

int object_values_open(struct object_values *values, const char *folder, struct fault *fault);
void object_values_close(struct object_values *values);

/* Any thread may call these two. The first returns a `values_at`, which is never 0. */
uint64_t object_values_reserve(struct object_values *values, uint64_t bytes);
int object_values_write(struct object_values *values, uint64_t at, const void *bytes, size_t size);
