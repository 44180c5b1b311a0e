/* SPDX-License-Identifier: MIT */
/* A thread's registers and stack, as a probe copies them. */
#pragma once

#include "bpf/probes.h"

#define JGC_STACK_BYTES (256 * 1024)
#define JGC_STACK_RING_BYTES (8 * 1024 * 1024)
/* The default of kernel.perf_event_max_stack. */
#define JGC_NATIVE_FRAMES 127

/* Offsets in a JavaThread. */
struct jgc_stack_plan {
	__u64 anchor_sp;
	__u64 anchor_fp;
	__u64 anchor_pc;
	__u64 stack_base;
	__u64 state;
};

struct jgc_frame {
	__u64 pc;
	__u64 sp;
	__u64 fp;
};

struct jgc_stack_head {
	__u64 time_ns;
	__u64 tid;    /* in the JVM's pid namespace */
	__u64 thread; /* its JavaThread, or 0 */
	__u64 state;
	struct jgc_frame registers; /* all 0 where they are not known */
	__u64 bytecode;		    /* the register in which the interpreter keeps its place */
	struct jgc_frame anchor;    /* its last Java frame, while it is outside Java code */
	__u64 start;		    /* of the bytes */
	__u64 length;
	__u64 weight; /* of a CPU sample: how many it stands for */
};

struct jgc_stack {
	struct jgc_stack_head head;
	__u64 native[JGC_NATIVE_FRAMES]; /* by frame pointers, up to the first 0 */
	__u8 bytes[];
};

struct jgc_sampler_plan {
	struct jgc_stack_plan stack;
	__u64 namespace_device;
	__u64 namespace_inode;
	/* Kept by the program, as sums of weights */
	__u64 sent;
	__u64 lost;
};

/* Stratified sampling: of each run of `stride` samples, a random one stands for all. */
struct jgc_thinning {
	__u32 stride;
	__u32 left;
	__u32 chosen;
};

/* Returns the next sample's weight, or 0 to skip it. A new stride applies from the next run. */
static inline __u32 jgc_thin(struct jgc_thinning *thinning, __u32 stride, __u32 random)
{
	if (!thinning->left)
		*thinning = (struct jgc_thinning){ stride, stride, random % stride };
	return --thinning->left == thinning->chosen ? thinning->stride : 0;
}
