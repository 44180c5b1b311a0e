// SPDX-License-Identifier: MIT
/* Runs when a thread has written its TLAB's top, and so has allocated an object. For x86-64. */
#include "bpf/capture.h"

#include "bpf/watchpoint.h"

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, 1);
	__uint(key_size, sizeof(__u32));
	__uint(value_size, sizeof(struct jgc_watch_config));
} plans SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
	__uint(max_entries, JGC_STACK_RING_BYTES);
} ring SEC(".maps");

/* Words of the kernel's pt_regs, with which the context starts. */
enum {
	R13 = 2,
	BP = 4,
	IP = 16,
	SP = 19,
};

/* Only a result of 1 counts towards the number of hits after which the kernel disables the event.
 */
SEC("perf_event")
int on_write(const __u64 *registers)
{
	__u32 zero = 0;
	struct jgc_watch_config *config = bpf_map_lookup_elem(&plans, &zero);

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
		.registers = { registers[IP], registers[SP], registers[BP] },
		.bytecode = registers[R13],
	};

	read_user(event.previous_header, sizeof(event.previous_header), config->object);
	config->object = object;
	find_stack(&head, &config->stack);
	send_stack(&ring, NULL, &event, sizeof(event), &head);
	return 1;
}
