// SPDX-License-Identifier: MIT
/* Runs when a thread has written its TLAB's top, and so has allocated an object. For x86-64. */
#include "bpf/capture.h"

#include "bpf/watchpoint.h"

MAP(configs, BPF_MAP_TYPE_ARRAY, __u32, struct jgc_watch_config);
RING(JGC_STACK_RING_BYTES);

/* Returns 1 so that the hit counts towards the limit at which the kernel disables the event. */
SEC("perf_event")
int on_write(const __u64 *registers)
{
	__u32 zero = 0;
	struct jgc_watch_config *config = bpf_map_lookup_elem(&configs, &zero);

	if (!config)
		return 1;

	__u64 start = word_at(config->tlab_start, 8);
	__u64 top = word_at(config->tlab_top, 8);
	__u64 object = config->top >= start && config->top <= top ? config->top : start;

	config->top = top;
	/* The first hit only gives the top. A TLAB that is being replaced has no start or top. */
	if (!config->hits++ || !start || top <= object)
		return 1;

	struct jgc_watch_event event = {
		.bytes = top - object,
		.allocated = word_at(config->allocated, 8) + top - start,
		.collections = word_at(config->collections_at, 4),
	};
	struct jgc_stack_head head = {
		.thread = config->thread,
		.registers = { registers[PT_IP], registers[PT_SP], registers[PT_BP] },
		.bytecode = registers[PT_R13],
	};

	read_user(event.previous_header, sizeof(event.previous_header), config->object);
	config->object = object;
	find_stack(&head, &config->stack);
	send_stack(&ring, NULL, &event, sizeof(event), &head, NULL);
	return 1;
}
