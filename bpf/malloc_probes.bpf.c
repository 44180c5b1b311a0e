// SPDX-License-Identifier: MIT
/*
 * Pairs the entry of malloc, mmap and their kin with their `ret` instruction, and sends the block
 * with the caller's stack. Sends each free and munmap too. For x86-64.
 */
#include "bpf/capture.h"

#include "bpf/malloc_probes.h"

#define MOST_OPEN_CALLS 4096
#define MAP_FIXED 0x10
#define MAP_ANONYMOUS 0x20
#define MAP_STACK 0x20000
#define MAP_FAILED (~0ULL)
/* In the word before a block of glibc's. */
#define IS_MMAPPED 2
#define CHUNK_FLAGS 7ULL

struct open_call {
	struct jgc_malloc_event event;
	__u64 result_at; /* of posix_memalign */
	__u64 attachments;
};

MAP(configs, BPF_MAP_TYPE_ARRAY, __u32, struct jgc_malloc_config);
TABLE(windows, BPF_MAP_TYPE_ARRAY, __u32, struct jgc_window, JGC_MALLOC_SETS);
TABLE(counts, BPF_MAP_TYPE_ARRAY, __u32, struct jgc_malloc_counts, JGC_MALLOC_SETS);
/* By stack pointer, which is the same at a function's entry and at its `ret`. */
TABLE(calls, BPF_MAP_TYPE_LRU_HASH, __u64, struct open_call, MOST_OPEN_CALLS);
MAP(threads, BPF_MAP_TYPE_HASH, __u32, __u64); /* from a thread's id to its JavaThread */
RING(JGC_STACK_RING_BYTES);

/*
 * glibc maps a large block by itself, and that is followed like any mapping. What else an allocator
 * maps holds many blocks, and the caller that makes it grow is not the one to blame. With MAP_FIXED
 * the JVM commits its heap, metaspace and code cache.
 */
static __always_inline __u64 mapping_kind(const struct jgc_malloc_config *config, __u64 sp,
					  __u64 protection, __u64 flags)
{
	__u64 caller = word_at(sp, 8);

	if (!(__u32)protection || flags & (MAP_FIXED | MAP_STACK))
		return JGC_NO_BLOCK;
	if (caller >= config->allocator_start && caller < config->allocator_end)
		return config->is_glibc && flags & MAP_ANONYMOUS ? JGC_MMAPPED_CHUNK : JGC_NO_BLOCK;
	return flags & MAP_ANONYMOUS ? JGC_ANONYMOUS_MAPPING : JGC_FILE_MAPPING;
}

static __always_inline void read_arguments(struct open_call *call, __u32 site, const __u64 *words,
					   const struct jgc_malloc_config *config)
{
	struct jgc_malloc_event *event = &call->event;
	__u64 first = words[PT_DI], second = words[PT_SI], third = words[PT_DX];

	event->kind = JGC_HEAP_BLOCK;
	event->bytes = second;
	switch (site) {
	case JGC_MALLOC:
		event->bytes = first;
		break;
	case JGC_CALLOC:
		event->bytes = first * second;
		break;
	case JGC_REALLOC:
		event->released = first;
		if (config->is_glibc && first)
			event->released_bytes = word_at(first - 8, 8) & ~CHUNK_FLAGS;
		break;
	case JGC_POSIX_MEMALIGN:
		event->bytes = third;
		call->result_at = first;
		break;
	case JGC_MMAP:
		event->kind = mapping_kind(config, words[PT_SP], third, words[PT_CX]);
		break;
	case JGC_MREMAP:
		event->kind = mapping_kind(config, words[PT_SP], 1, MAP_ANONYMOUS);
		event->bytes = third;
		event->released = first;
		event->released_bytes = second;
		break;
	case JGC_FREE:
	case JGC_MUNMAP:
		event->kind = JGC_NO_BLOCK;
		event->released = first;
		event->released_bytes = site == JGC_MUNMAP ? second : 0;
		break;
	}
}

static __always_inline void send(struct jgc_malloc_counts *count, struct jgc_malloc_event *event)
{
	event->sampling_bytes = 0;
	if (bpf_ringbuf_output(&ring, event, sizeof(*event), BPF_RB_NO_WAKEUP))
		__sync_fetch_and_add(&count->lost, 1);
}

/* Once a quarter of the ring is full, each further sixteenth makes it four times as large. */
static __always_inline __u64 sampling_bytes_for_ring(void)
{
	__u64 sixteenths =
		bpf_ringbuf_query(&ring, BPF_RB_AVAIL_DATA) / (JGC_STACK_RING_BYTES / 16);

	return sixteenths < 4 ? 1 : 64ULL << 2 * (sixteenths - 4);
}

/* Returns whether the call has succeeded. */
static __always_inline int read_result(struct open_call *call, __u64 result, __u64 is_glibc)
{
	struct jgc_malloc_event *event = &call->event;

	if (call->result_at)
		result = (__u32)result ? 0 : word_at(call->result_at, 8);
	if (result == MAP_FAILED || (!result && (event->bytes || !event->released)))
		return 0;
	event->address = result;
	if (is_glibc && event->kind == JGC_HEAP_BLOCK)
		event->header = word_at(result - 8, 8);
	if (!result || event->header & IS_MMAPPED)
		event->kind = event->address = JGC_NO_BLOCK;
	return event->address || event->released;
}

static __always_inline void send_with_stack(void *context, const struct jgc_malloc_config *config,
					    struct jgc_malloc_counts *count,
					    struct jgc_malloc_event *event)
{
	__u64 began_ns = bpf_ktime_get_ns();
	struct bpf_pidns_info ids = { 0 };

	bpf_get_ns_current_pid_tgid(config->namespace.device, config->namespace.inode, &ids,
				    sizeof(ids));

	__u64 *thread = bpf_map_lookup_elem(&threads, &ids.pid);

	bpf_get_current_comm(event->name, sizeof(event->name));
	if (!send_probed_stack(&ring, context, event, sizeof(*event), &config->stack, ids.pid,
			       thread ? *thread : 0)) {
		__sync_fetch_and_add(&count->lost, 1);
		send(count, event);
	}
	__sync_fetch_and_add(&count->copy_ns, bpf_ktime_get_ns() - began_ns);
}

/* Returns whether there is an event. */
static __always_inline int leave(struct open_call *call, __u64 sp, __u64 result,
				 const struct jgc_malloc_config *config,
				 struct jgc_malloc_counts *count)
{
	struct open_call *open = bpf_map_lookup_elem(&calls, &sp);
	__u64 attachments = call->attachments;

	if (!open)
		return 0;
	*call = *open;
	bpf_map_delete_elem(&calls, &sp);
	/* Otherwise that call has returned unseen, and this one began unseen. */
	if (call->attachments != attachments)
		return 0;
	__sync_fetch_and_add(&count->returned, 1);
	return read_result(call, result, config->is_glibc);
}

/* The same. */
static __always_inline int enter(struct open_call *call, __u64 sp, struct jgc_malloc_counts *count)
{
	if (call->event.kind == JGC_NO_BLOCK)
		return call->event.released != 0;
	if (!call->event.weight)
		return 0;

	struct open_call *open = bpf_map_lookup_elem(&calls, &sp);

	/* Unless this is a tail call, the last one left by a `ret` that has no probe. */
	if (open && open->attachments == call->attachments &&
	    open->event.cookie == call->event.cookie)
		__sync_fetch_and_add(&count->lost, 1);
	bpf_map_update_elem(&calls, &sp, call, BPF_ANY);
	return 0;
}

static __always_inline int is_sampled(struct jgc_malloc_event *event, __u32 site)
{
	if (!event->address && (site != JGC_FREE || !event->weight))
		return 0;
	event->sampling_bytes = sampling_bytes_for_ring();
	return event->address ? bpf_get_prandom_u32() % event->sampling_bytes < event->bytes
			      : event->sampling_bytes == 1 &&
					!(bpf_get_prandom_u32() % JGC_FREES_PER_STACK);
}

SEC("uprobe")
int on_call(void *context)
{
	const __u64 *words = context;
	__u32 zero = 0;
	__u64 cookie = bpf_get_attach_cookie(context) & 0xff;
	__u32 set = cookie / JGC_SITES;
	__u64 index = cookie % JGC_SITES;
	struct jgc_malloc_config *config = bpf_map_lookup_elem(&configs, &zero);
	struct jgc_window *window = bpf_map_lookup_elem(&windows, &set);
	struct jgc_malloc_counts *count = bpf_map_lookup_elem(&counts, &set);
	__u64 result = words[PT_AX], argument = words[PT_DI];
	struct open_call call = { 0 };

	/* The verifier has to see the bounds on the very registers that are used. */
	barrier_var(index);
	barrier_var(cookie);
	/* The context can only be read at fixed offsets. */
	barrier_var(result);
	barrier_var(argument);
	if (!config || !window || !count || cookie >= sizeof(config->sites) || index >= JGC_SITES)
		return 0;
	__sync_fetch_and_add(&count->hits[index], 1);

	__u32 site = config->sites[cookie];

	call.attachments = window->attachments;
	if (site == JGC_RETURN || site == JGC_RETURN_ARGUMENT) {
		if (!leave(&call, words[PT_SP], site == JGC_RETURN ? result : argument, config,
			   count))
			return 0;
	} else {
		call.event.cookie = cookie;
		call.event.time_ns = bpf_ktime_get_ns();
		call.event.weight = call.event.time_ns < window->until_ns ? window->weight : 0;
		read_arguments(&call, site, words, config);
		if (!enter(&call, words[PT_SP], count))
			return 0;
	}
	if (is_sampled(&call.event, site))
		send_with_stack(context, config, count, &call.event);
	else
		send(count, &call.event);
	return 0;
}
