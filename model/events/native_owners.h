/* SPDX-License-Identifier: MIT */
/* Native memory as Java code and the JVM count it, and the Java objects that own it. */
#pragma once

#include "model/events/heap.h"

#define MOST_NMT_CATEGORIES 32
#define MOST_NATIVE_HOLDERS 40

/* The JDK's own count, as its "direct" BufferPoolMXBean gives it. */
struct direct_memory {
	int64_t bytes; /* the buffers' capacity, which is what the limit applies to */
	int64_t count;
	int64_t limit; /* MaxDirectMemorySize, or else the largest heap */
};

/*
 * What Netty allocates with Unsafe, which the JDK's count leaves out. Where Netty may not do that,
 * it keeps no count: `bytes` is then unknown, and its buffers are among the JDK's.
 */
struct netty_memory {
	int64_t copies; /* of Netty that are loaded, shaded ones included */
	int64_t bytes;	/* of all copies */
	/* Each copy has a limit of its own. These are of the one that is nearest to it. */
	int64_t limited_bytes;
	int64_t limit;
};

enum nmt_state {
	NMT_UNREAD,
	NMT_OFF,
	NMT_HIDDEN, /* it is on, but libjvm is stripped or lays its tables out in an unknown way */
	NMT_READ,
};

/* As in jcmd's summary, reserved is malloc + mmap_reserved; committed, malloc + mmap_committed. */
struct nmt_category {
	char name[24];	/* as jcmd prints it */
	int64_t malloc; /* with its arenas */
	int64_t mmap_reserved;
	int64_t mmap_committed; /* unknown for "Thread Stack" after JDK 8: jcmd measures it */
};

/* Native Memory Tracking. Empty categories are left out. jcmd adds "Thread Stack" to "Thread". */
struct nmt_summary {
	enum nmt_state state;
	int count;
	struct nmt_category categories[MOST_NMT_CATEGORIES];
};

struct native_owners {
	struct direct_memory direct;
	struct netty_memory netty;
	struct nmt_summary nmt;
};

#define NATIVE_OWNERS_UNKNOWN                                                                      \
	((struct native_owners){ { UNKNOWN, UNKNOWN, UNKNOWN },                                    \
				 { UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN } })

enum owner_kind {
	OWNER_DIRECT_BUFFER, /* that `direct_memory` counts; its slices count for nothing more */
	OWNER_MAPPED_BUFFER, /* of a file: the size of the mapping, resident or not */
	OWNER_NETTY_MEMORY,  /* chunks and buffers that `netty_memory` counts */
	OWNER_INFLATER,	     /* not ended; its bytes are an estimate, from zlib's sizes */
	OWNER_DEFLATER,	     /* the same */
	OWNER_KINDS,
};

/* Counts of owners, and their native bytes. */
struct owner_totals {
	struct amount held; /* strongly or softly reachable: no ordinary collection frees them */
	/* The program has dropped them. A collection, and then a Cleaner or finalizer, frees them.
	 */
	struct amount waiting;
};

struct native_holder {
	enum owner_kind kind;
	struct amount owned;
	char class[CLASS_NAME_BYTES]; /* these two are as in struct holder */
	char path[PATH_BYTES];
};

/* The result of one trace of the heap. */
struct native_holders {
	struct heap_reading reading;
	struct owner_totals totals[OWNER_KINDS];
	int count;
	struct native_holder holders[MOST_NATIVE_HOLDERS]; /* the largest first */
};
