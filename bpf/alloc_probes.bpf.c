// SPDX-License-Identifier: MIT
/* Sends an event at each TLAB refill and each allocation outside a TLAB; or counts every object. */
#include "bpf/capture.h"

#include "bpf/alloc_probes.h"

MAP(configs, BPF_MAP_TYPE_ARRAY, __u32, struct jgc_alloc_config);
MAP(counts, BPF_MAP_TYPE_HASH, __u64, struct jgc_alloc_count);
RING(JGC_ALLOC_RING_BYTES);

static __always_inline void send(struct jgc_alloc_config *config, __u64 kind, const __u64 *args)
{
	__u64 thread = args[3];
	/* Without TLABs, JDK 8 leaves these pointers uninitialized. */
	__u64 in_tlab = config->sampling_bytes ? 0
					       : word_at(thread + config->tlab_top, 8) -
							 word_at(thread + config->tlab_start, 8);
	struct jgc_alloc_event event = {
		.kind = kind,
		.task = bpf_get_current_pid_tgid(),
		.tid = word_at(word_at(thread + config->os_thread, 8) + config->thread_id, 4),
		.class = args[0],
		.object = args[1],
		.bytes = args[2],
		.tlab_bytes = args[4],
		.allocated = word_at(thread + config->allocated, 8) + in_tlab,
		.collections = word_at(config->collections_at, 4),
	};
	struct jgc_stack_head head = { .tid = event.tid, .thread = thread };
	int is_sent;

	_Static_assert(JGC_NEW_TLAB == 0 && JGC_OUTSIDE_TLAB == 1, "the kinds with an object");
	bpf_get_current_comm(event.name, sizeof(event.name));
	if (config->with_stacks && kind <= JGC_OUTSIDE_TLAB) {
		find_stack(&head, &config->stack);
		is_sent = send_stack(&ring, NULL, &event, sizeof(event), &head, NULL);
	} else {
		is_sent = !bpf_ringbuf_output(&ring, &event, sizeof(event), BPF_RB_NO_WAKEUP);
	}
	if (!is_sent)
		__sync_fetch_and_add(&config->lost, 1);
}

static __always_inline void count(struct jgc_alloc_config *config, __u64 key, __u64 bytes)
{
	struct jgc_alloc_count none = { 0 };
	struct jgc_alloc_count *sum = bpf_map_lookup_elem(&counts, &key);

	if (!sum) {
		bpf_map_update_elem(&counts, &key, &none, BPF_NOEXIST);
		sum = bpf_map_lookup_elem(&counts, &key);
	}
	if (!sum) {
		__sync_fetch_and_add(&config->uncounted, 1);
		return;
	}
	__sync_fetch_and_add(&sum->objects, 1);
	__sync_fetch_and_add(&sum->bytes, bytes);
}

static __always_inline void count_object(struct jgc_alloc_config *config, __u64 object)
{
	__u64 class = config->class_bytes == 8 ? word_at(object + 8, 8)
					       : config->class_base + (word_at(object + 8, 4)
								       << config->class_shift);
	__u32 layout = word_at(class + config->layout, 4);

	count(config, class,
	      jgc_object_bytes(layout, word_at(object + config->length, 4), config->alignment));
}

SEC("uprobe")
int on_allocation(void *context)
{
	__u32 zero = 0;
	__u64 index = bpf_get_attach_cookie(context) & 0xff;
	struct jgc_alloc_config *config = bpf_map_lookup_elem(&configs, &zero);
	__u64 registers = registers_of(context);
	__u64 args[JGC_ARGS];

	if (!config || index >= JGC_SITES)
		return 0;

	const struct jgc_site *site = &config->sites[index];

	for (int i = 0; i < JGC_ARGS; i++)
		args[i] = fetch(&site->args[i], registers);
	if (site->kind == JGC_EACH_NAMED)
		count(config, args[0], args[2]);
	else if (site->kind == JGC_EACH_OBJECT)
		count_object(config, args[1]);
	else if (site->kind == JGC_OUTSIDE_TLAB && config->sampling_bytes &&
		 bpf_get_prandom_u32() % config->sampling_bytes >= args[2])
		__sync_fetch_and_add(&config->skipped, 1);
	else
		send(config, site->kind, args);
	return 0;
}
