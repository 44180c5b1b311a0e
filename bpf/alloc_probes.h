/* SPDX-License-Identifier: MIT */
/* What the allocation probes and user space share. */
#pragma once

#include "bpf/stack.h"

#define JGC_ALLOC_CLASSES 32768
/* For the events that come while thousands of threads are being listed. */
#define JGC_ALLOC_RING_BYTES (2 * 1024 * 1024)

/* A site's cookie is its index in `sites`. */
enum jgc_alloc_kind {
	JGC_NEW_TLAB,	  /* args: class, object, its bytes, thread, the TLAB's bytes */
	JGC_OUTSIDE_TLAB, /* args: class, object, its bytes, thread */
	JGC_NEEDS_GC,
	JGC_THREAD_EXIT, /* args: -, -, -, thread */
	JGC_EACH_NAMED,	 /* args: class name, -, bytes */
	JGC_EACH_OBJECT, /* args: -, object */
};

struct jgc_alloc_config {
	struct jgc_site sites[JGC_SITES];
	/* Offsets in a Thread, and in its OSThread */
	__u64 allocated;
	__u64 tlab_start;
	__u64 tlab_top;
	__u64 os_thread;
	__u64 thread_id;
	__u64 collections_at;
	/* To size an object: its class pointer, and offsets in it and in its class */
	__u64 class_bytes;
	__u64 class_base;
	__u64 class_shift;
	__u64 length;
	__u64 layout;
	__u64 alignment;
	/* Without TLABs, the mean distance between the objects that are sent; else 0 */
	__u64 sampling_bytes;
	__u64 with_stacks; /* then a struct jgc_stack follows each event of an object */
	struct jgc_stack_plan stack;
	/* Kept by the program */
	__u64 lost;
	__u64 uncounted;
	__u64 skipped; /* because of sampling_bytes */
};

struct jgc_alloc_event {
	__u64 kind;
	__u64 task; /* tells threads apart, and means nothing else */
	__u64 tid;  /* in the JVM's pid namespace */
	__u64 class;
	__u64 object;
	__u64 bytes;
	__u64 tlab_bytes;
	__u64 allocated;   /* by its thread so far, this object included */
	__u64 collections; /* that the JVM has begun; on Shenandoah, safepoints */
	char name[16];	   /* the kernel's, of its thread */
};

struct jgc_alloc_count {
	__u64 objects;
	__u64 bytes;
};
