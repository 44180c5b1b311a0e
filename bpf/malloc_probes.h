/* SPDX-License-Identifier: MIT */
/* What the probes on malloc and mmap and user space share. */
#pragma once

#include "bpf/stack.h"

/* A weight of 1, in fixed point. */
#define JGC_WEIGHT_ONE 1024

/* One in so many frees in a window has its stack. */
#define JGC_FREES_PER_STACK 8

/* Sites that are attached and detached together. A cookie is set * JGC_SITES + the site's index. */
enum jgc_malloc_set {
	JGC_MALLOC_SET,
	JGC_MMAP_SET,
	JGC_MALLOC_SETS,
};

/* Each but the first two is the entry of a function with the arguments of the one that it names. */
enum jgc_malloc_site {
	JGC_RETURN,
	JGC_RETURN_ARGUMENT, /* a jump to a function that returns its first argument */
	JGC_MALLOC,
	JGC_CALLOC,
	JGC_REALLOC,
	JGC_MEMALIGN,
	JGC_POSIX_MEMALIGN,
	JGC_FREE,
	JGC_MMAP,
	JGC_MREMAP,
	JGC_MUNMAP,
};

enum jgc_block_kind {
	JGC_NO_BLOCK, /* the call only released one */
	JGC_HEAP_BLOCK,
	JGC_MMAPPED_CHUNK, /* that glibc's malloc has mapped for one large block */
	JGC_ANONYMOUS_MAPPING,
	JGC_FILE_MAPPING,
	JGC_BLOCK_KINDS,
};

struct jgc_malloc_config {
	__u8 sites[JGC_MALLOC_SETS * JGC_SITES];
	struct jgc_stack_plan stack;
	struct jgc_pid_namespace namespace;
	/* The allocator's code */
	__u64 allocator_start;
	__u64 allocator_end;
	__u64 is_glibc;
};

/* Calls are sampled until then, and each stands for `weight` calls. */
struct jgc_window {
	__u64 until_ns;
	__u64 weight;
	__u64 attachments; /* of the set so far */
};

/* Of a set. */
struct jgc_malloc_counts {
	__u64 hits[JGC_SITES];
	__u64 copy_ns;	/* spent on copying stacks */
	__u64 returned; /* calls that began in a window */
	__u64 lost;
};

/* Unless `sampling_bytes` is 0, a struct jgc_stack follows. */
struct jgc_malloc_event {
	__u64 time_ns; /* when the call began */
	__u64 weight;  /* of the window; 0 outside one */
	__u64 cookie;  /* of the entry of the function that was called */
	__u64 kind;
	__u64 address; /* of the block that the call returned, or 0 */
	__u64 bytes;
	__u64 header;	      /* of a heap block under glibc: its chunk's size and flags */
	__u64 released;	      /* the block that it freed or resized, or 0 */
	__u64 released_bytes; /* 0 where they are not known */
	__u64 sampling_bytes; /* a smaller block had that much less chance of being sampled */
	char name[16];	      /* the kernel's, of its thread */
};
