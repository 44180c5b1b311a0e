/* SPDX-License-Identifier: MIT */
/* Memory that is backed by an unlinked file, so that the kernel can write it out and reclaim it. */
#pragma once

#include "model/array.h"

struct spill_segment {
	char *start;
	size_t bytes;
};

/* Start it zeroed, except for `folder`. It has no lock. */
struct spill_file {
	const char *folder;
	int fd; /* once there is a segment */
	ARRAY(struct spill_segment) segments;
	size_t used; /* of the last segment */
	int64_t size;
};

/* What the folder's file system can spare. 0, with errno, if it is unusable or is in memory. */
int64_t spill_file_room(const struct spill_file *file);

/* Zeroed; or NULL, with errno. */
void *spill_file_allocate(struct spill_file *file, size_t bytes);

/* Returns whether the block was this file's. */
bool spill_file_release(struct spill_file *file, void *block, size_t bytes);
void spill_file_close(struct spill_file *file);
