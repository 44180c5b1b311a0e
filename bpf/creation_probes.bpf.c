// SPDX-License-Identifier: MIT
/* Sends the stack that starts a thread or defines a class. For x86-64. */
#include "bpf/capture.h"

#include "bpf/creation_probes.h"

MAP(configs, BPF_MAP_TYPE_ARRAY, __u32, struct jgc_creation_config);
RING(JGC_STACK_RING_BYTES);

SEC("uprobe")
int on_creation(void *context)
{
	__u32 zero = 0;
	__u64 kind = bpf_get_attach_cookie(context) & 1;
	struct jgc_creation_config *config = bpf_map_lookup_elem(&configs, &zero);
	__u64 registers = registers_of(context);

	_Static_assert(JGC_CREATION_KINDS == 2, "the cookie has one bit");
	if (!config)
		return 0;

	struct jgc_creation_event event = { .kind = kind,
					    .id = fetch(&config->sites[kind].args[0], registers) };

	if (kind == JGC_THREAD_STARTED)
		event.id = word_at(event.id + config->java_id, 8);
	else
		event.owner = fetch(&config->sites[kind].args[1], registers);
	__sync_fetch_and_add(&config->hits[kind], 1);
	if (!event.id ||
	    !send_probed_stack(&ring, context, &event, sizeof(event), &config->stack, 0, 0))
		__sync_fetch_and_add(&config->lost, 1);
	return 0;
}
