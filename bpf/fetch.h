/* SPDX-License-Identifier: MIT */
/* What every BPF program needs: its licence, its maps, and reading a struct jgc_fetch. */
#pragma once

#include "vmlinux/vmlinux.h"

#include <bpf/bpf_helpers.h>

#include "bpf/probes.h"

char LICENSE[] SEC("license") = "Dual MIT/GPL";

#define TABLE(name, map_type, key, value, entries)                                                 \
	struct {                                                                                   \
		__uint(type, map_type);                                                            \
		__uint(max_entries, entries);                                                      \
		__uint(key_size, sizeof(key));                                                     \
		__uint(value_size, sizeof(value));                                                 \
	} name SEC(".maps")

/* Of one entry, unless the loader sets more. */
#define MAP(name, map_type, key, value) TABLE(name, map_type, key, value, 1)

#define RING(bytes)                                                                                \
	struct {                                                                                   \
		__uint(type, BPF_MAP_TYPE_RINGBUF);                                                \
		__uint(max_entries, bytes);                                                        \
	} ring SEC(".maps")

static __always_inline long read_user(void *to, __u32 size, __u64 address)
{
	return bpf_probe_read_user(to, size, (const void *)address);
}

/* Not static: the verifier checks a global function once, instead of at each call. */
__noinline __u64 fetch(const struct jgc_fetch *what, __u64 registers)
{
	if (!what || what->from == JGC_FROM_NOWHERE)
		return JGC_UNREAD;

	__u64 value = what->base;
	__u32 from = what->from;
	__u32 size = ((what->size - 1) & 7) + 1;
	__u32 spare_bits = 64 - size * 8;

	if (from == JGC_FROM_REGISTER || from == JGC_FROM_REGISTER_MEMORY) {
		if (bpf_probe_read_kernel(&value, sizeof(value), (const void *)(registers + value)))
			return JGC_UNREAD;
	} else if (from == JGC_FROM_POINTER && read_user(&value, sizeof(value), value)) {
		return JGC_UNREAD;
	}
	_Static_assert(JGC_FROM_REGISTER_MEMORY == 3, "only the first three are not in memory");
	if (from >= JGC_FROM_REGISTER_MEMORY && read_user(&value, size, value + what->offset))
		return JGC_UNREAD;
	value <<= spare_bits;
	return what->is_signed ? (__u64)((__s64)value >> spare_bits) : value >> spare_bits;
}

/* A copy through a helper turns the context pointer into a number that fetch() may take. */
static __always_inline __u64 registers_of(void *context)
{
	__u64 registers;

	bpf_probe_read_kernel(&registers, sizeof(registers), &context);
	return registers;
}
