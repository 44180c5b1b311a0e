/* SPDX-License-Identifier: MIT */
/* What the programs that sample stacks and user space share. */
#pragma once

#include "bpf/probes.h"
#include "user/hotspot/stack_copy.h"

#define JGC_STACK_RING_BYTES (8 * 1024 * 1024)
struct jgc_sampler_config {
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
