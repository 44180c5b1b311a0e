// SPDX-License-Identifier: MIT
#include "user/probe/alloc_probes.h"

#include <bpf/bpf.h>
#include <string.h>

#include "alloc_probes.skel.h"
#include "model/policy/release.h"
#include "user/heap/layout.h"
#include "user/heap/objects.h"
#include "user/threads/threads.h"
#include "user/unwind/unwind.h"
#include "user/util/system.h"

#define MOST_SAMPLING_TOKENS (2 * SAMPLING_HITS_PER_SECOND)
#define MOST_DRAIN_NS (100 * MILLISECOND)
#define SAMPLING_BYTES_WITHOUT_TLABS 512

static void add_counting_site(void *context, const struct usdt_probe *probe)
{
	struct alloc_probes *probes = context;
	struct site_list *list = &probes->list;
	const uint64_t *starts = probes->jvm->symbols.addresses;
	uint64_t site = probe->address + probes->jvm->library.bias;

	if (strcmp(probe->name, "object__alloc") != 0 || probe->semaphore)
		return;
	/*
	 * Where the USDT probe reports a wrong size, probe the function around it for the object.
	 * There are two, and the probe may be in either or both.
	 */
	if (probes->counts_by_name)
		sites_add_usdt(list, probe, JGC_EACH_NAMED,
			       SITE_ARGS({ ARG(1, 8) }, [2] = { ARG(3, 8) }));
	else if (site - starts[SYMBOL_EACH_OBJECT_OF_THREAD] < site - starts[SYMBOL_EACH_OBJECT])
		sites_add_function(list, SYMBOL_EACH_OBJECT_OF_THREAD, JGC_EACH_OBJECT,
				   SITE_ARGS([1] = { ARG(1, 8) }));
	else
		sites_add_function(list, SYMBOL_EACH_OBJECT, JGC_EACH_OBJECT,
				   SITE_ARGS([1] = { ARG(0, 8) }));
}

static void configure_counting(struct alloc_probes *probes)
{
	const struct jvm *jvm = probes->jvm;
	struct jgc_alloc_config *config = &probes->config;
	struct objects objects;

	probes->counting.first = probes->list.count;
	probes->counts_by_name = !release_has(jvm->identity.jdk, ALLOC_PROBE_MISSIZES);
	if (!objects_init(&objects, jvm, NULL, 0))
		return;
	usdt_each_probe(&jvm->library.image, add_counting_site, probes);
	probes->counting.count = probes->list.count - probes->counting.first;
	config->class_bytes = objects.narrow_classes ? 4 : WORD;
	config->class_base = objects.class_base;
	config->class_shift = objects.class_shift;
	config->length = objects.length_offset;
	config->layout = vmstructs_find(&jvm->vmstructs, "Klass::_layout_helper");
	config->alignment = objects.alignment;
}

/* A counter that rises before a TLAB's memory is reused. */
static uint64_t collections_at(const struct jvm *jvm)
{
	return traits_of(&jvm->identity)->has_uncounted_cycles
		       ? perfdata_address(&jvm->perfdata, "sun.rt.safepoints")
		       : heap_layout_collections_at(&jvm->vmstructs);
}

static void configure_sampling(struct alloc_probes *probes)
{
	const struct vmstructs *vmstructs = &probes->jvm->vmstructs;
	struct jgc_alloc_config *config = &probes->config;
	int64_t tlab = vmstructs_find(vmstructs, "Thread::_tlab");
	struct site_list *list = &probes->list;

	*list = (struct site_list){ probes->jvm, config->sites };
	sites_add_function(list, SYMBOL_NEW_TLAB, JGC_NEW_TLAB,
			   SITE_ARGS({ ARG(0, 8) }, { ARG(1, 8) }, { ARG(3, 8) }, { ARG(4, 8) },
				     { ARG(2, 8) }));
	sites_add_function(list, SYMBOL_OUTSIDE_TLAB, JGC_OUTSIDE_TLAB,
			   SITE_ARGS({ ARG(0, 8) }, { ARG(1, 8) }, { ARG(2, 8) }, { ARG(3, 8) }));
	sites_add_function(list, SYMBOL_NEEDS_GC, JGC_NEEDS_GC, SITE_ARGS(0));
	probes->exits.first = probes->sampling.count = list->count;
	sites_add_function(list, SYMBOL_THREAD_EXIT, JGC_THREAD_EXIT,
			   SITE_ARGS([3] = { ARG(0, 8) }));
	probes->exits.count = list->count - probes->exits.first;
	config->with_stacks = probes->with_stacks;
	config->stack = unwind_thread_offsets(probes->jvm);
	config->allocated = vmstructs_find(vmstructs, "Thread::_allocated_bytes");
	config->tlab_start = tlab + vmstructs_find(vmstructs, "ThreadLocalAllocBuffer::_start");
	config->tlab_top = tlab + vmstructs_find(vmstructs, "ThreadLocalAllocBuffer::_top");
	config->collections_at = collections_at(probes->jvm);
	if (flags_number(&probes->jvm->flags, "UseTLAB") == 0)
		config->sampling_bytes = SAMPLING_BYTES_WITHOUT_TLABS;
	config->os_thread = vmstructs_find(vmstructs, OS_THREAD);
	config->thread_id = vmstructs_find(vmstructs, "OSThread::_thread_id");
}

static int attach(struct alloc_probes *probes, struct probe_set *set, struct fault *fault)
{
	return probe_set_attach(set, &probes->program, &probes->list, fault);
}

static bool must_throttle(const struct alloc_probes *probes)
{
	return probes->sampling.attachment.count && probes->sampling.tokens < 0;
}

static int on_event(void *context, void *data, size_t size)
{
	struct alloc_probes *probes = context;
	bool is_late = program_is_over_budget(&probes->program);

	(void)size;
	if (is_late && probes->is_last_drain) {
		probes->unread++;
		return 0;
	}
	probes->take(probes->context, data);
	probes->sampling.tokens -= ((const struct jgc_alloc_event *)data)->kind != JGC_THREAD_EXIT;
	/* A flood of events must not delay detaching the probes. */
	return is_late || must_throttle(probes) ? -EAGAIN : 0;
}

int alloc_probes_open(struct alloc_probes *probes, const struct jvm *jvm,
		      enum attach_method attach_method, bool may_count, struct fault *fault)
{
	struct program_options options = { alloc_probes_bpf__elf_bytes, attach_method, on_event,
					   probes };

	probes->jvm = jvm;
	if (jvm->depth < DEPTH_SYMBOLS)
		return fail(fault, EPERM, NO_MEMORY_ACCESS, jvm->process.pid);
	configure_sampling(probes);
	if (may_count && flags_number(&jvm->flags, "DTraceAllocProbes") > 0)
		configure_counting(probes);
	if (!jvm->symbols.addresses[SYMBOL_NEW_TLAB] && !probes->counting.count)
		return fail(fault, ENOTSUP,
			    "the libjvm.so of JVM %d has no symbols for its allocation probes: use "
			    "a JDK build that is not stripped",
			    jvm->process.pid);
	if (probes->with_stacks || probes->counting.count) {
		options.sized_map = probes->with_stacks ? "ring" : "counts";
		options.entries = probes->with_stacks ? JGC_STACK_RING_BYTES : JGC_ALLOC_CLASSES;
	}

	int error = program_load(&probes->program, options, fault)
			    ?: program_write_config(&probes->program, &probes->config, fault);

	if (error)
		return error;
	probes->sampling.tokens = MOST_SAMPLING_TOKENS;
	probes->counting.tokens = COUNTED_AT_FIRST;
	probes->sampling.refilled_ns = probes->counting.refilled_ns = clock_ns(CLOCK_MONOTONIC);
	return attach(probes, &probes->exits, fault) ?: attach(probes, &probes->counting, fault);
}

int alloc_probes_start(struct alloc_probes *probes, struct fault *fault)
{
	return attach(probes, &probes->sampling, fault);
}

void alloc_probes_close(struct alloc_probes *probes)
{
	program_detach(&probes->counting.attachment);
	program_detach(&probes->sampling.attachment);
	program_detach(&probes->exits.attachment);
	program_close(&probes->program);
}

/* Hits that sent no event cost tokens too. */
static void consume(struct alloc_probes *probes)
{
	struct jgc_alloc_config *config = &probes->config;
	__u64 lost = config->lost;
	__u64 skipped = config->skipped;

	program_drain(&probes->program, MOST_DRAIN_NS);
	program_read_config(&probes->program, config);
	probes->sampling.tokens -= (int64_t)(config->lost - lost + config->skipped - skipped);
	probes->gaps += config->lost != lost;
}

void alloc_probes_drain(struct alloc_probes *probes, bool is_last)
{
	struct probe_set *set = &probes->sampling;
	struct fault ignored;

	if (!probes->program.ring)
		return;
	probes->is_last_drain = is_last;
	if (is_last) {
		program_detach(&set->attachment);
		program_detach(&probes->exits.attachment);
		consume(probes);
		return;
	}
	probe_set_refill(set, SAMPLING_HITS_PER_SECOND, MOST_SAMPLING_TOKENS);
	consume(probes);
	if (must_throttle(probes)) {
		program_detach(&set->attachment);
		consume(probes);
	}
	probes->gaps += set->count && !set->attachment.count;
	if (!set->attachment.count && set->tokens > SAMPLING_HITS_PER_SECOND / 2)
		attach(probes, set, &ignored);
}

int64_t alloc_probes_lost(const struct alloc_probes *probes)
{
	return (int64_t)(probes->config.lost + probes->config.uncounted) + probes->unread;
}

void alloc_probes_each_count(struct alloc_probes *probes, alloc_count_fn *each)
{
	int map = program_map(&probes->program, "counts");
	int64_t counted = (int64_t)probes->config.uncounted;
	struct jgc_alloc_count count;
	__u64 key;

	for (void *last = NULL; !bpf_map_get_next_key(map, last, &key); last = &key) {
		if (bpf_map_lookup_elem(map, &key, &count))
			continue;
		each(probes->context, key, count);
		counted += (int64_t)count.objects;
	}
	probe_set_refill(&probes->counting, COUNTED_PER_SECOND, COUNTED_AT_FIRST);
	probes->counting.tokens -= counted - probes->counted;
	probes->counted = counted;
	if (probes->counting.tokens < 0)
		program_detach(&probes->counting.attachment);
}
