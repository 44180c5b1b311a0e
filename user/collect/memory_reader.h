/* SPDX-License-Identifier: MIT */
/* Reads a live JVM's resident memory in parts. */
#pragma once

#include "user/hotspot/jvm.h"
#include "user/linux/cgroup.h"

enum memory_depth {
	MEMORY_NONE,
	MEMORY_CHEAP, /* samples large ranges, and follows none of malloc's free lists */
	MEMORY_WHOLE,
};

struct memory_reader;

/* The JVM and the cgroup must outlast it. NULL without memory. */
struct memory_reader *memory_reader_open(struct jvm *jvm, const struct cgroup *cgroup,
					 enum memory_depth depth);
void memory_reader_close(struct memory_reader *reader);

/*
 * False if the JVM is ending. At MEMORY_CHEAP it may be called with every sample: it looks at the
 * pages again only when resident memory has moved, and within a small share of a core.
 */
bool memory_reader_read(struct memory_reader *reader, struct memory_parts *memory);

/* The same, for a caller that has just read these and refreshed the counters. */
void memory_reader_read_given(struct memory_reader *reader, const struct process_status *status,
			      const struct occupancy *occupancy, struct memory_parts *memory);
