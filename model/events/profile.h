/* SPDX-License-Identifier: MIT */
/* Who allocates, what is promoted, and where CPU time goes. */
#pragma once

#include "model/events/memory_parts.h"
#include "model/events/sample.h"

enum share_kind {
	SHARE_CLASS,
	SHARE_THREAD,
	/* Allocations with a list of their own, by class; they count under SHARE_CLASS too. */
	SHARE_STRAIGHT_TO_OLD,
	SHARE_HUMONGOUS,
	SHARE_FORCED_GC,
	SHARE_PROMOTED,
	SHARE_CPU, /* a thread's CPU time */
	SHARE_KINDS,
};

/* One class's or thread's part in an interval's allocation, or in a collection's promotion. */
struct share {
	enum share_kind kind;
	int64_t tid;
	union {
		int64_t bytes;
		int64_t cpu_ns; /* of SHARE_CPU */
	};
	int64_t objects;
	int64_t largest;
	char name[THREAD_NAME_BYTES];
};

enum method {
	/* Of promotion */
	METHOD_READ,
	METHOD_READ_IN_PART,
	METHOD_OVERTAKEN,
	METHOD_SKIPPED,
	/* Of allocation */
	METHOD_THREADS,
	METHOD_SAMPLED,
	METHOD_THROTTLED, /* sampled, with gaps */
	METHOD_COUNTED,
	METHODS,
};

/* How the shares before it were measured. */
struct reading {
	enum method method;
	int64_t interval_ns;
	int64_t bytes; /* as the JVM counts them */
	int64_t filler;
	int64_t samples;
	int64_t lost;
	bool may_miss; /* some objects are allocated unseen */
};

static inline bool reading_is_of_promotion(const struct reading *reading)
{
	return reading->method == METHOD_READ || reading->method == METHOD_READ_IN_PART ||
	       reading->method == METHOD_OVERTAKEN || reading->method == METHOD_SKIPPED;
}

enum frame_kind {
	FRAME_JAVA,
	FRAME_NATIVE,
	FRAME_THREAD,
	FRAME_TRUNCATED, /* stands for the callers that could not be read */
	FRAME_CLASS,	 /* that was allocated */
	FRAME_KINDS,
};

enum profile {
	PROFILE_CPU,
	PROFILE_ALLOCATION,
	PROFILE_HEAP, /* a dominator tree, whose `samples` are objects */
	/* Outside the heap: `bytes` stayed, in `samples` blocks, threads or classes. */
	PROFILE_NATIVE,
	PROFILES,
};

/* A node of an interval's tree of calls, which come in preorder. Its roots are threads. */
struct call {
	enum profile profile;
	enum frame_kind kind;
	int64_t depth;
	union {
		int64_t line;
		int64_t tid; /* of FRAME_THREAD */
	};
	int64_t samples; /* that end here */
	int64_t bytes;
	char name[THREAD_NAME_BYTES];
	/* On an interval's first call: samples that were extrapolated, and not unwound. */
	int64_t estimated;
	char file[128];	       /* as in struct frame. Recordings leave it out. */
	enum memory_part part; /* of PROFILE_NATIVE, which has a tree for each part */
};

/* How the sites of malloc and mmap were found, and what was not seen. */
struct malloc_sampling {
	/* The share of the time in which calls were probed, from 0 to 1 */
	double malloc_probed;
	double mmap_probed;
	int64_t calls;	   /* that returned a block while they were probed */
	int64_t hits;	   /* of all probes */
	int64_t lost;	   /* events */
	int64_t undecided; /* bytes at sites that were first seen too late to tell if they stay */
	char remark[256];  /* sentences on anything else that was not seen; usually empty */
};
