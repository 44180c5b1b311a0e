// SPDX-License-Identifier: MIT
/*
 * The program behind all GC probes. A site's cookie is its index in the config (gc_sites.c), which
 * says what to copy. Whatever the next collection would overwrite is copied here. Events go through
 * the ring to gc_probes.c.
 */
#include "bpf/fetch.h"

#include "bpf/gc_probes.h"

/* A hash, so that it can be empty: the probes then do nothing. */
MAP(configs, BPF_MAP_TYPE_HASH, __u32, struct jgc_gc_config);
RING(JGC_RING_BYTES);

#define DIRECT_RETRY_INTERVAL_NS 100000000
#define STDERR_FILENO 2

struct hit {
	__u64 time_ns;
	__u64 registers;
	__u64 args[JGC_ARGS];
	__u32 kind;
};

static __always_inline void fetch_args(struct hit *hit, const struct jgc_site *site, int first)
{
	for (int i = first; i < JGC_ARGS; i++)
		hit->args[i] = fetch(&site->args[i], hit->registers);
}

static __always_inline struct jgc_event *reserve(struct jgc_gc_config *jvm, const struct hit *hit,
						 __u32 size, __u64 text_at)
{
	struct jgc_event *event = bpf_ringbuf_reserve(&ring, size, 0);

	if (!event) {
		__sync_fetch_and_add(&jvm->lost, 1);
		if (hit->kind == JGC_END)
			__sync_fetch_and_add(&jvm->lost_ends, 1);
		return NULL;
	}
	event->time_ns = hit->time_ns;
	event->kind = hit->kind;
	event->has_heap = size > sizeof(*event);
	event->lost = jvm->lost;
	event->lost_ends = jvm->lost_ends;
	__builtin_memcpy(event->args, hit->args, sizeof(event->args));
	event->text[0] = 0;
	if (text_at && text_at != JGC_UNREAD)
		bpf_probe_read_user_str(event->text, sizeof(event->text), (const void *)text_at);
	return event;
}

/*
 * A wakeup would cost the JVM as much as all its probes together, so the reader drains on a timer.
 * It is only woken when the ring is a quarter full outside a safepoint, or when it has half a
 * second to attach the probe for a direct buffer's OutOfMemoryError.
 */
static __always_inline void submit(const struct jgc_gc_config *jvm, struct jgc_event *event)
{
	int wake = event->kind == JGC_DIRECT_RETRY ||
		   (!jvm->at_safepoint && bpf_ringbuf_query(&ring, BPF_RB_AVAIL_DATA) >
						  bpf_ringbuf_query(&ring, BPF_RB_RING_SIZE) / 4);

	bpf_ringbuf_submit(event, wake ? BPF_RB_FORCE_WAKEUP : BPF_RB_NO_WAKEUP);
}

static __noinline void send(struct jgc_gc_config *jvm, const struct hit *hit)
{
	struct jgc_event *event = reserve(jvm, hit, sizeof(*event), hit->args[0]);

	if (event)
		submit(jvm, event);
}

static __noinline void send_stall(struct jgc_gc_config *jvm, const struct hit *hit)
{
	struct jgc_event *event = reserve(jvm, hit, sizeof(*event), hit->args[0]);
	struct bpf_pidns_info ids;

	if (!event)
		return;
	event->args[JGC_STALL_TID] =
		bpf_get_ns_current_pid_tgid(jvm->pid_namespace.device, jvm->pid_namespace.inode,
					    &ids, sizeof(ids))
			? JGC_UNREAD
			: ids.pid;
	bpf_get_current_comm(&event->args[JGC_STALL_NAME], JGC_STALL_NAME_BYTES);
	submit(jvm, event);
}

static __always_inline void copy_stats(struct jgc_heap_event *event,
				       const struct jgc_gc_config *jvm, __u64 stats)
{
	__u64 arrays[2];

	if (read_user(arrays, sizeof(arrays), stats + STATS_ARRAYS_OFFSET))
		return;
	for (int i = 0; i < JGC_POOLS; i++) {
		__u64 at = jvm->pool_indexes[i] * USAGE_BYTES + USAGE_USED_OFFSET;

		if (!(jvm->pools_wanted & 1U << i) ||
		    read_user(&event->before[i], sizeof(event->before[i]), arrays[0] + at) ||
		    read_user(&event->after[i], sizeof(event->after[i]), arrays[1] + at)) {
			__builtin_memset(&event->before[i], 0xff, sizeof(event->before[i]));
			__builtin_memset(&event->after[i], 0xff, sizeof(event->after[i]));
		}
	}
}

/* Pool usage comes from a burst of pool probes, from a manager's statistics, or from neither. */
static __noinline void send_heap(struct jgc_gc_config *jvm, const struct hit *hit,
				 const struct jgc_usage *burst, __u64 stats)
{
	struct jgc_heap_event *event = (void *)reserve(jvm, hit, sizeof(*event), jvm->cause_at);

	if (!event)
		return;
	__builtin_memset(event->before, 0xff, sizeof(event->before));
	__builtin_memset(event->after, 0xff, sizeof(event->after));
	if (burst)
		__builtin_memcpy(hit->kind == JGC_BEGIN ? event->before : event->after, burst,
				 sizeof(event->before));
	else if (stats)
		copy_stats(event, jvm, stats);
	for (int i = 0; i < JGC_VALUES; i++)
		event->values[i] = fetch(&jvm->values[i], 0);
	if (!jvm->ages_at || read_user(event->age_words, sizeof(event->age_words), jvm->ages_at))
		event->age_words[0] = JGC_UNREAD;
	if (!jvm->average_at || read_user(&event->average, sizeof(event->average), jvm->average_at))
		event->average.count = (__u32)JGC_UNREAD;
	submit(jvm, &event->head);
}

static __always_inline void send_begin_or_end(struct jgc_gc_config *jvm, struct hit *hit,
					      __u32 index, const struct jgc_usage *burst,
					      __u64 stats)
{
	struct jgc_manager *manager = &jvm->managers[index];

	hit->args[JGC_ARG_THREAD] = bpf_get_current_pid_tgid();
	hit->args[JGC_ARG_MANAGER] = index;
	hit->args[JGC_ARG_ROLE] = manager->role;
	hit->args[JGC_ARG_CAUSE_CODE] = manager->cause_code;
	hit->args[JGC_ARG_ALL_POOLS] = manager->all_pools;
	send_heap(jvm, hit, burst, stats);
}

/* Not static, like fetch(). Returns the index of the name at `address`, or -1. */
__noinline int find_name(const struct jgc_gc_config *jvm, __u64 address, int among_managers)
{
	union jgc_name name = { 0 };

	if (!jvm || bpf_probe_read_user_str(name.text, sizeof(name), (const void *)address) < 2)
		return -1;
	_Static_assert(JGC_POOLS == JGC_MANAGERS, "one loop serves both");
	for (int i = 0; i < JGC_POOLS; i++) {
		const union jgc_name *other =
			among_managers ? &jvm->managers[i].name : &jvm->pool_names[i];
		__u64 difference = 0;

		for (int word = 0; word < JGC_NAME_WORDS; word++)
			difference |= name.words[word] ^ other->words[word];
		if (!difference)
			return i;
	}
	return -1;
}

/* The JVM fires once for each pool. One event goes out when the wanted pools are all in. */
static __always_inline void on_pool(struct jgc_gc_config *jvm, struct hit *hit,
				    const struct jgc_site *site)
{
	__u64 pool = find_name(jvm, fetch(&site->args[0], hit->registers), 0);

	/* Older verifiers have to see the bound on the very register that is the index. */
	barrier_var(pool);
	if (pool >= JGC_POOLS)
		return;
	fetch_args(hit, site, 1);

	__u64 index = find_name(jvm, hit->args[1], 1);

	barrier_var(index);
	if (index >= JGC_MANAGERS)
		return;

	struct jgc_manager *manager = &jvm->managers[index];
	__u64 thread = bpf_get_current_pid_tgid();
	__u64 is_vm_thread = thread == jvm->vm_thread;

	barrier_var(is_vm_thread);

	struct jgc_burst *burst = &manager->bursts[is_vm_thread & 1];

	if (burst->thread != thread || burst->kind != hit->kind || burst->pools_seen & 1U << pool) {
		burst->thread = thread;
		burst->kind = hit->kind;
		burst->time_ns = hit->time_ns;
		burst->pools_seen = 0;
	}
	burst->usage[pool] = (struct jgc_usage){ hit->args[2], hit->args[3], hit->args[4] };
	burst->pools_seen |= 1U << pool;
	if (burst->pools_seen != jvm->pools_wanted)
		return;
	manager->ending_thread = 0;
	if (hit->kind == JGC_POOL_BEGIN)
		hit->time_ns = burst->time_ns;
	hit->kind = hit->kind == JGC_POOL_BEGIN ? JGC_BEGIN : JGC_END;
	send_begin_or_end(jvm, hit, index, burst->usage, 0);
}

/*
 * Without USDT probes. A GCMemoryManager fills in its statistics after the entry of gc_end, so they
 * are copied at the next function that it calls.
 */
static __always_inline void on_manager(struct jgc_gc_config *jvm, struct hit *hit)
{
	__u64 thread = bpf_get_current_pid_tgid();
	__u32 index = 0;

	for (; index < JGC_MANAGERS; index++) {
		const struct jgc_manager *manager = &jvm->managers[index];

		if (hit->kind == JGC_STATS_READY ? manager->ending_thread == thread
						 : manager->address == hit->args[1])
			break;
	}
	/* A CMS cycle begins and ends at each of its phases, but records usage only once. */
	if (index >= JGC_MANAGERS || !hit->args[2])
		return;

	struct jgc_manager *manager = &jvm->managers[index];

	if (hit->kind == JGC_MANAGER_END) {
		manager->ending_thread = thread;
		manager->stats = hit->args[0];
		manager->cause_code = hit->args[3];
		manager->all_pools = hit->args[4];
		return;
	}
	manager->ending_thread = 0;
	hit->kind = hit->kind == JGC_STATS_READY ? JGC_END : JGC_BEGIN;
	send_begin_or_end(jvm, hit, index, NULL, hit->kind == JGC_END ? manager->stats : 0);
}

static __always_inline void on_safepoint_end(struct jgc_gc_config *jvm, const struct hit *hit)
{
	jvm->at_safepoint = 0;
	if (jvm->in_phase)
		send_heap(jvm, hit, NULL, 0);
	else
		send(jvm, hit);
	jvm->in_phase = 0;
}

/*
 * The fatal error handler reports twice: on standard output, then into the file that it has just
 * opened. Only at the start of that second report does its buffer hold the file's path.
 */
static __always_inline void on_fatal_error(struct jgc_fatal *fatal, const struct hit *hit)
{
	fatal->crashed = 1;
	if (!fatal->error_file[0] && (__s32)hit->args[1] > STDERR_FILENO)
		bpf_probe_read_user_str(fatal->error_file, sizeof(fatal->error_file),
					(const void *)hit->args[0]);
}

static __always_inline int is_of_class(const struct hit *hit, __u64 class)
{
	__u64 word;

	return !read_user(&word, sizeof(word), hit->args[1] + hit->args[2]) &&
	       word << (hit->args[3] & 63) >> (hit->args[4] & 63) == class;
}

SEC("uprobe")
int on_probe(void *registers)
{
	__u64 cookie = bpf_get_attach_cookie(registers);
	__u64 index = cookie & ((1 << JGC_COOKIE_SITE_BITS) - 1);
	__u32 zero = 0;
	struct jgc_gc_config *jvm = bpf_map_lookup_elem(&configs, &zero);

	if (!jvm || index >= JGC_SITES)
		return 0;

	const struct jgc_site *site = &jvm->sites[index];
	struct hit hit = { .time_ns = bpf_ktime_get_ns(), .kind = site->kind };

	hit.registers = registers_of(registers);
	if (hit.kind == JGC_POOL_BEGIN || hit.kind == JGC_POOL_END) {
		on_pool(jvm, &hit, site);
		return 0;
	}
	fetch_args(&hit, site, 0);
	switch (hit.kind) {
	case JGC_MANAGER_BEGIN:
	case JGC_MANAGER_END:
	case JGC_STATS_READY:
		on_manager(jvm, &hit);
		return 0;
	case JGC_AGE_TABLE:
		jvm->ages_at = hit.args[1];
		send_heap(jvm, &hit, NULL, 0);
		return 0;
	case JGC_PHASE:
		jvm->in_phase = 1;
		send_heap(jvm, &hit, NULL, 0);
		return 0;
	case JGC_SAFEPOINT_END:
		on_safepoint_end(jvm, &hit);
		return 0;
	case JGC_SAFEPOINT_BEGIN:
		jvm->at_safepoint = 1;
		jvm->vm_thread = bpf_get_current_pid_tgid();
		break;
	case JGC_OPERATION:
	case JGC_WORK_END:
		/* Handshakes come here too, outside a safepoint. */
		if (!jvm->at_safepoint)
			return 0;
		break;
	case JGC_STALL:
	case JGC_STALL_BEGIN:
	case JGC_STALL_END:
		if (hit.kind != JGC_STALL_BEGIN || hit.args[1])
			send_stall(jvm, &hit);
		return 0;
	case JGC_FATAL_ERROR:
		on_fatal_error(&jvm->fatal, &hit);
		return 0;
	case JGC_OUT_OF_MEMORY:
		jvm->fatal.ran_out_of_memory = 1;
		break;
	case JGC_DIRECT_RETRY:
		if (hit.time_ns < jvm->direct_retry_ns + DIRECT_RETRY_INTERVAL_NS)
			return 0;
		jvm->direct_retry_ns = hit.time_ns;
		break;
	case JGC_THREAD_FAILED:
	case JGC_EXCEPTION:
		if (hit.kind == JGC_EXCEPTION ? !is_of_class(&hit, cookie >> JGC_COOKIE_SITE_BITS)
					      : hit.args[1] != 0)
			return 0;
		hit.args[1] = bpf_get_current_pid_tgid();
		break;
	default:
		break;
	}
	send(jvm, &hit);
	return 0;
}
