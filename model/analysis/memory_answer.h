/* SPDX-License-Identifier: MIT */
/* Why a JVM's resident memory is large or grows, from readings of its parts. */
#pragma once

#include "model/analysis/memory_sites.h"

/* A JVM that is younger may still be loading its application. */
#define START_UP_NS (120 * SECOND)

/* Causes are listed in these groups, and within one by their bytes. */
enum memory_cause {
	/* Leaks */
	MEMORY_LEAK, /* of malloc's blocks, or of mappings */
	MEMORY_THREAD_GROWTH,
	MEMORY_CLASS_GROWTH,
	MEMORY_LOST_BUFFERS, /* Netty counts memory that no object refers to */
	/* Memory that is spent, or growth that does not prove a leak */
	MEMORY_GROWING,
	MEMORY_FRAGMENTATION,
	MEMORY_WAITING_OWNERS,	/* dropped, but not yet collected */
	MEMORY_WAITING_CLASSES, /* the same, and not yet unloaded */
	MEMORY_HELD_OWNERS,
	MEMORY_MANY_THREADS,
	MEMORY_MANY_CLASSES,
	MEMORY_LARGE_PART, /* malloc in use, or other mappings */
	MEMORY_CONTAINER,  /* tmpfs, the kernel or other processes */
	/* Limits */
	MEMORY_DIRECT_LIMIT,
	MEMORY_HEAP_OVER_LIMIT,
	/* Only where nothing else grows */
	MEMORY_UNSTEADY,
	/* Only alone */
	MEMORY_NOTHING,
	MEMORY_UNREAD, /* too few parts are known to say that */
	MEMORY_CAUSES,
};

/* Why steady growth is not called a leak. */
enum memory_doubt {
	UNPROVEN_NONE,
	UNPROVEN_WARM_UP,  /* the JVM is young, and no one method accounts for the growth */
	UNPROVEN_NO_SPLIT, /* malloc's pages are not told apart into used and free */
	UNPROVEN_NO_OWNER, /* it is in mappings that neither the JVM nor malloc made */
};

struct memory_finding {
	enum memory_cause cause;
	int gauge;     /* that shows it */
	int64_t bytes; /* the growth, for a cause that is growth; otherwise the size or the excess
			*/
	bool is_rising;
	enum memory_doubt doubt;
	struct memory_culprit culprit;
	enum owner_kind owner; /* that has much of those bytes, or OWNER_KINDS */
};

struct memory_evidence {
	const struct memory_trends *trends;   /* of one reading or more */
	const struct memory_sites *sites;     /* ranked, or NULL */
	const struct native_holders *holders; /* as of the last reading, or NULL */
};

/* At least one finding, the main one first. Its methods' names belong to the sites. */
struct memory_answer {
	int count;
	struct memory_finding findings[MEMORY_CAUSES + MEMORY_GAUGES];
};

struct memory_answer memory_diagnose(const struct memory_evidence *evidence);

/* What counts against the container's limit beside the heap, and cannot be reclaimed. */
int64_t memory_outside_heap(const struct memory_parts *memory);
