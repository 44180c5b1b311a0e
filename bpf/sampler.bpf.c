// SPDX-License-Identifier: MIT
/* Runs on a thread's CPU clock, and copies its registers and stack. For x86-64. */
#include "bpf/capture.h"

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

/* Words of the kernel's pt_regs. */
enum {
	R13 = 2,
	BP = 4,
	IP = 16,
	SP = 19,
	WORDS
};

SEC("perf_event")
int on_tick(void *context)
{
	__u32 zero = 0;
	struct jgc_sampler_plan *plan = bpf_map_lookup_elem(&plans, &zero);
	struct bpf_pidns_info ids;
	__u64 words[WORDS];

	/* The context has the kernel's registers when the thread is in a system call or a fault. */
	if (!plan ||
	    bpf_get_ns_current_pid_tgid(plan->namespace_device, plan->namespace_inode, &ids,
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
	};

	find_stack(&head, &plan->stack);
	if (!send_stack(&ring, context, NULL, 0, &head))
		__sync_fetch_and_add(&plan->lost, 1);
	return 0;
}
