// SPDX-License-Identifier: MIT
/* Runs on a thread's CPU clock, and copies its registers and stack. For x86-64. */
#include "bpf/capture.h"

/* BPF_MAP_TYPE_PERCPU_ARRAY */
#define PER_CPU_ARRAY 6

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, 1);
	__uint(key_size, sizeof(__u32));
	__uint(value_size, sizeof(struct jgc_sampler_plan));
} plans SEC(".maps");

/* From a thread's id to its JavaThread. */
struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, 1);
	__uint(key_size, sizeof(__u32));
	__uint(value_size, sizeof(__u64));
} threads SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
	__uint(max_entries, JGC_STACK_RING_BYTES);
} ring SEC(".maps");

struct {
	__uint(type, PER_CPU_ARRAY);
	__uint(max_entries, 1);
	__uint(key_size, sizeof(__u32));
	__uint(value_size, sizeof(struct jgc_thinning));
} thinnings SEC(".maps");

/* Words of the kernel's pt_regs. */
enum {
	R13 = 2,
	BP = 4,
	IP = 16,
	SP = 19,
	WORDS
};

/*
 * A full ring would drop deep stacks and still take shallow ones. So from half full, each further
 * sixteenth halves the samples that are taken, whatever their size.
 */
static __always_inline __u32 stride_for_ring(void)
{
	__u64 sixteenths =
		bpf_ringbuf_query(&ring, BPF_RB_AVAIL_DATA) / (JGC_STACK_RING_BYTES / 16);

	return sixteenths < 8 ? 1 : 2U << (sixteenths - 8);
}

SEC("perf_event")
int on_tick(void *context)
{
	__u32 zero = 0;
	struct jgc_sampler_plan *config = bpf_map_lookup_elem(&plans, &zero);
	struct jgc_thinning *thinning = bpf_map_lookup_elem(&thinnings, &zero);
	struct bpf_pidns_info ids;
	__u64 words[WORDS];

	/* The context has the kernel's registers when the thread is in a system call or a fault. */
	if (!config || !thinning ||
	    bpf_get_ns_current_pid_tgid(config->namespace_device, config->namespace_inode, &ids,
					sizeof(ids)) ||
	    bpf_probe_read_kernel(words, sizeof(words),
				  (void *)bpf_task_pt_regs(bpf_get_current_task_btf())))
		return 0;

	__u64 *thread = bpf_map_lookup_elem(&threads, &ids.pid);
	struct jgc_stack_head head = {
		.tid = ids.pid,
		.thread = thread ? *thread : 0,
		.registers = { words[IP], words[SP], words[BP] },
		.bytecode = words[R13],
		.weight = jgc_thin(thinning, stride_for_ring(), bpf_get_prandom_u32()),
	};

	if (!head.weight)
		return 0;
	find_stack(&head, &config->stack);
	if (send_stack(&ring, context, NULL, 0, &head))
		__sync_fetch_and_add(&config->sent, head.weight);
	else
		__sync_fetch_and_add(&config->lost, head.weight);
	return 0;
}
