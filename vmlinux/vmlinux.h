/* SPDX-License-Identifier: MIT */
/*
 * The few kernel types and constants that the BPF programs use. All are fixed ABI, so nothing here
 * needs a CO-RE relocation, and loading the programs never reads the kernel's BTF.
 */
#pragma once

/* NOLINTBEGIN(bugprone-reserved-identifier): libbpf's headers ask for these names. */
typedef unsigned char __u8;
typedef unsigned short __u16;
typedef unsigned int __u32;
typedef unsigned long long __u64;
typedef short __s16;
typedef int __s32;
typedef long long __s64;
typedef __u16 __be16;
typedef __u32 __be32;
typedef __u32 __wsum;
/* NOLINTEND(bugprone-reserved-identifier) */

enum bpf_map_type {
	BPF_MAP_TYPE_HASH = 1,
	BPF_MAP_TYPE_ARRAY = 2,
	BPF_MAP_TYPE_PERCPU_ARRAY = 6,
	BPF_MAP_TYPE_LRU_HASH = 9,
	BPF_MAP_TYPE_RINGBUF = 27,
};

enum {
	BPF_ANY = 0,
	BPF_NOEXIST = 1,
	BPF_F_USER_STACK = 1 << 8,
};

/* Words of pt_regs on x86-64. */
enum {
	PT_R13 = 2,
	PT_BP = 4,
	PT_AX = 10,
	PT_CX,
	PT_DX,
	PT_SI,
	PT_DI,
	PT_IP = 16,
	PT_SP = 19,
	PT_WORDS,
};

struct bpf_pidns_info {
	__u32 pid;
	__u32 tgid;
};

enum {
	BPF_RB_NO_WAKEUP = 1,
	BPF_RB_FORCE_WAKEUP = 2,
};

enum {
	BPF_RB_AVAIL_DATA = 0,
	BPF_RB_RING_SIZE = 1,
};
