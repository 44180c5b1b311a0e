// SPDX-License-Identifier: MIT
/* Runs on a thread's CPU clock, and copies its registers and stack. For x86-64. */
#include "bpf/capture.h"

MAP(configs, BPF_MAP_TYPE_ARRAY, __u32, struct jgc_sampler_config);

MAP(threads, BPF_MAP_TYPE_HASH, __u32, __u64); /* from a thread's id to its JavaThread */
RING(JGC_STACK_RING_BYTES);

MAP(thinnings, BPF_MAP_TYPE_PERCPU_ARRAY, __u32, struct jgc_thinning);

/*
 * A full ring would drop deep stacks and still take shallow ones, which biases the profile. So once
 * it is half full, each further sixteenth halves the sampling rate.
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
	struct jgc_sampler_config *config = bpf_map_lookup_elem(&configs, &zero);
	struct jgc_thinning *thinning = bpf_map_lookup_elem(&thinnings, &zero);
	struct bpf_pidns_info ids;
	__u64 words[PT_WORDS];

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
		.weight = jgc_thin(thinning, stride_for_ring(), bpf_get_prandom_u32()),
	};

	if (!head.weight)
		return 0;
	set_registers(&head, words);
	find_stack(&head, &config->stack);
	if (send_stack(&ring, context, NULL, 0, &head, words))
		__sync_fetch_and_add(&config->sent, head.weight);
	else
		__sync_fetch_and_add(&config->lost, head.weight);
	return 0;
}
