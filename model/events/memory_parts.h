/* SPDX-License-Identifier: MIT */
/* A JVM's resident memory in parts that add up, and what else its container is charged for. */
#pragma once

#include "model/events/malloc_state.h"
#include "model/events/native_owners.h"

/* Recordings hold these values, so new ones go at the end. */
enum memory_part {
	PART_HEAP,
	PART_METASPACE, /* with the class space */
	PART_CODE,
	PART_GC, /* card tables, mark bitmaps and the like; what a collector mallocs is malloc's */
	PART_STACKS,
	PART_MALLOC_USED, /* all of malloc's pages, where PART_MALLOC_FREE is unknown */
	PART_MALLOC_FREE,
	PART_FILES, /* libraries, the CDS archive and the like, with their private copies */
	PART_OTHER,
	MEMORY_PARTS,
};

/* The cgroup that sets the memory limit or, if none does, the JVM's own. */
struct container_memory {
	int64_t limit;
	int64_t charged;
	/* Parts of that */
	int64_t anonymous;  /* of all its processes */
	int64_t page_cache; /* without tmpfs; the kernel drops it before it kills */
	int64_t tmpfs;	    /* and other shared memory, such as ZGC's heap */
	int64_t kernel;	    /* page tables, kernel stacks, slabs and socket buffers */
	/* The JVM's own share of `tmpfs`. ZGC is charged for all that it commits, resident or not.
	 */
	int64_t own_tmpfs;
	/* All processes but the JVM: their share of `anonymous`, and their number */
	int64_t others;
	int64_t other_processes; /* only at MEMORY_WHOLE */
};

struct memory_parts {
	int64_t resident; /* as in a sample: each page once, and huge pages too */
	/* Resident bytes. What an unknown part holds is in PART_OTHER. */
	int64_t parts[MEMORY_PARTS];
	int64_t swapped;
	int64_t threads; /* all of the kernel's, Java or not */
	int64_t classes; /* that are loaded now */
	/* Resident or not */
	int64_t heap_used;
	int64_t heap_committed;
	int64_t heap_max;
	int64_t stacks_reserved;
	struct container_memory container;
	struct malloc_state malloc;
	struct native_owners owners;
	char remark[160]; /* why a part is unknown or an estimate; usually empty */
};

/* Everything is unknown. */
void memory_parts_init(struct memory_parts *memory);

/* As in JSON. */
extern const char *const memory_part_names[];
