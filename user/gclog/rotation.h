/* SPDX-License-Identifier: MIT */
/* Lists the files of a rotated set, in the order in which they were written. */
#pragma once

#include "user/gclog/tokens.h"
#include "user/util/fault.h"

struct log_file {
	char *path;
	char *name; /* for messages */
	int member; /* of an archive */
	bool has_collection;
	bool from_start;
	struct stamp first; /* of its first collection */
	int64_t modified_ns;
	int64_t rank;
};

/* Start it zeroed, and free it even when listing fails. */
struct rotation {
	struct log_file *files;
	size_t count, capacity;
};

/* Operands are files or folders. What is no GC log is an error, except in a folder or archive. */
int rotation_list(struct rotation *rotation, char *const *operands, int count, struct fault *fault);
/* The same for one file, which messages call `name`. */
int rotation_list_file(struct rotation *rotation, const char *path, const char *name,
		       struct fault *fault);
void rotation_free(struct rotation *rotation);
