/* SPDX-License-Identifier: MIT */
/* Where HotSpot keeps the numbers of a collection. The BPF programs include this too. */
#pragma once

#ifndef __bpf__
#include <linux/types.h>
#endif

#define JGC_MANAGERS 4

/* GCStatInfo points to two arrays of MemoryUsage: init, used, committed, max. */
#define STATS_ARRAYS_OFFSET 24
#define USAGE_BYTES 32
#define USAGE_USED_OFFSET 8

/* What one of the JVM's memory managers does between its begin and its end. */
enum jgc_role {
	JGC_ROLE_YOUNG,
	JGC_ROLE_FULL,
	JGC_ROLE_FULL_OR_CYCLE,
	JGC_ROLE_PAUSE,
	JGC_ROLE_CYCLE,
};

enum jgc_pool {
	JGC_EDEN,
	JGC_SURVIVOR,
	JGC_OLD,
	JGC_METASPACE,
	JGC_POOLS,
};

/* Single numbers that are copied at each end of a collection. */
enum jgc_value {
	JGC_THRESHOLD,
	JGC_TO_BOTTOM,
	JGC_TO_TOP,
	JGC_TO_END,
	JGC_COLLECTIONS, /* that have begun */
	JGC_FULL_COLLECTIONS,
	JGC_OLD_REGIONS,
	JGC_HUMONGOUS_REGIONS,
	JGC_HUMONGOUS_BYTES, /* JDK 8, whose count is of objects */
	JGC_ARCHIVE_REGIONS,
	JGC_PARTIAL_TOP, /* of the old region that G1 goes on filling in the next pause */
	JGC_PARTIAL_END,
	JGC_PARTIAL_REGION,
	JGC_HEAP_USED,			    /* of G1, after a pause */
	JGC_G1_USED,			    /* eden, survivor, old */
	JGC_G1_COMMITTED = JGC_G1_USED + 3, /* the same */
	JGC_VALUES = JGC_G1_COMMITTED + 3,
};

enum jgc_from {
	JGC_FROM_NOWHERE,
	JGC_FROM_CONSTANT,
	JGC_FROM_REGISTER,
	JGC_FROM_REGISTER_MEMORY, /* at register + offset */
	JGC_FROM_ADDRESS,	  /* at base */
	JGC_FROM_POINTER,	  /* at (the pointer at base) + offset */
};

/* Where one number is found. For a register, base is its offset in the saved registers. */
struct jgc_fetch {
	__u64 base;
	__s32 offset;
	__u8 from;
	__u8 size;
	__u8 is_signed;
	__u8 pad;
};

/* HotSpot's AdaptivePaddedAverage. A count of JGC_UNREAD's low half: not read. */
struct jgc_average {
	float mean;
	__u32 count;
	__u32 weight;
	__u32 is_old;
	float last_sample;
	float padded;
	float deviation;
	__u32 padding;
};

_Static_assert(sizeof(struct jgc_fetch) == 16, "no hidden padding");
_Static_assert(sizeof(struct jgc_average) == 32, "HotSpot's layout");

/* Klass::_layout_helper is an instance's size, or an array's header size and element shift. */
static inline __u64 jgc_object_bytes(__u32 layout, __u64 length, __u64 alignment)
{
	if ((__s32)layout > 0)
		return layout & ~7U;
	return ((length << (layout & 3)) + (layout >> 16 & 255) + alignment - 1) & -alignment;
}
