// SPDX-License-Identifier: MIT
#include "user/probe/alloc_probes.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <string.h>

#include "alloc.skel.h"
#include "model/policy/release.h"
#include "user/heap/layout.h"
#include "user/heap/objects.h"
#include "user/hotspot/threads.h"
#include "user/probe/gc_sites.h"
#include "user/unwind/unwind.h"
#include "user/util/system.h"

#define MOST_SAMPLING_TOKENS (2 * SAMPLING_HITS_PER_SECOND)
#define MOST_DRAIN_NS (100 * MILLISECOND)
#define SAMPLING_BYTES_WITHOUT_TLABS 512

/* Which argument of the function each of the site's is, counting from 1. */
static const struct function {
	enum symbol symbol;
	enum jgc_alloc_kind kind;
	int args[JGC_ARGS];
} sampling_functions[] = {
	{ SYMBOL_NEW_BUFFER, JGC_NEW_TLAB, { 1, 2, 4, 5, 3 } },
	{ SYMBOL_OUTSIDE_BUFFER, JGC_OUTSIDE_TLAB, { 1, 2, 3, 4 } },
	{ SYMBOL_NEEDS_GC, JGC_NEEDS_GC, { 0 } },
}, exit_function = { SYMBOL_THREAD_EXIT, JGC_THREAD_EXIT, { 0, 0, 0, 1 } };

/* One of these calls the other, unless the compiler has given each a probe of its own. */
static const struct function object_functions[] = {
	{ SYMBOL_EACH_OBJECT, JGC_EACH_OBJECT, { 0, 1 } },
	{ SYMBOL_EACH_OBJECT_OF_THREAD, JGC_EACH_OBJECT, { 0, 2 } },
};

static struct jgc_site *add_site(struct alloc_probes *probes, struct probe_set *set,
				 enum jgc_alloc_kind kind, uint64_t address)
{
	int64_t offset = image_code_offset(&probes->jvm->library.image, address);
	int index = set->first + set->count;

	if (!known(offset) || index == JGC_SITES)
		return NULL;
	set->count++;
	probes->offsets[index] = offset;
	probes->config.sites[index].kind = kind;
	return &probes->config.sites[index];
}

static void add_function(struct alloc_probes *probes, struct probe_set *set,
			 const struct function *function)
{
	const struct jvm *jvm = probes->jvm;
	uint64_t address = jvm->symbols.addresses[function->symbol];
	struct jgc_site *site =
		address ? add_site(probes, set, function->kind, address - jvm->library.bias) : NULL;

	for (int i = 0; site && i < JGC_ARGS; i++)
		if (function->args[i])
			site->args[i] = gc_sites_fetch(function_argument(
				jvm->library.image.header.e_machine, function->args[i] - 1));
}

static void add_usdt(void *context, const struct usdt_probe *probe)
{
	struct alloc_probes *probes = context;
	struct operand operands[USDT_MAX_ARGS];

	if (strcmp(probe->name, "object__alloc") != 0 || probe->semaphore)
		return;

	/* Where the probe's own size is wrong, the function around it is probed: it has the object.
	 */
	if (!probes->counts_by_name) {
		const uint64_t *starts = probes->jvm->symbols.addresses;
		uint64_t site = probe->address + probes->jvm->library.bias;

		add_function(probes, &probes->counting,
			     &object_functions[site - starts[object_functions[1].symbol] <
					       site - starts[object_functions[0].symbol]]);
		return;
	}

	struct jgc_site *site = add_site(probes, &probes->counting, JGC_EACH_NAMED, probe->address);

	usdt_parse_arguments(probe->arguments, probes->jvm->library.image.header.e_machine,
			     operands);
	if (site) {
		site->args[0] = gc_sites_fetch(operands[1]);
		site->args[2] = gc_sites_fetch(operands[3]);
	}
}

static void configure_counting(struct alloc_probes *probes)
{
	const struct jvm *jvm = probes->jvm;
	struct jgc_alloc_config *config = &probes->config;
	struct objects objects;

	probes->counting.first = probes->exits.first + probes->exits.count;
	probes->counts_by_name = !release_has(jvm->facts.jdk, ALLOC_PROBE_MISSIZES);
	if (!objects_init(&objects, jvm, NULL, 0))
		return;
	usdt_each_probe(&jvm->library.image, add_usdt, probes);
	config->class_bytes = objects.narrow_classes ? 4 : WORD;
	config->class_base = objects.class_base;
	config->class_shift = objects.class_shift;
	config->length = objects.length_offset;
	config->layout = vmstructs_find(&jvm->vmstructs, "Klass::_layout_helper");
	config->alignment = objects.alignment;
}

/* What must rise before a filled buffer's memory is reused. Shenandoah's cycles raise no count. */
static uint64_t collections_at(const struct jvm *jvm)
{
	return jvm->facts.collector == COLLECTOR_SHENANDOAH
		       ? perfdata_address(&jvm->counters, "sun.rt.safepoints")
		       : heap_layout_collections_at(&jvm->vmstructs);
}

static void configure_sampling(struct alloc_probes *probes)
{
	const struct vmstructs *vmstructs = &probes->jvm->vmstructs;
	struct jgc_alloc_config *config = &probes->config;
	int64_t tlab = vmstructs_find(vmstructs, "Thread::_tlab");

	for (size_t i = 0; i < COUNT(sampling_functions); i++)
		add_function(probes, &probes->sampling, &sampling_functions[i]);
	probes->exits.first = probes->sampling.count;
	add_function(probes, &probes->exits, &exit_function);
	config->with_stacks = probes->with_stacks;
	config->stack = unwind_plan(probes->jvm);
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
	int error = set->count ? program_attach(&probes->program, probes->jvm,
						probes->offsets + set->first, set->count,
						set->first, &set->attachment, fault)
			       : 0;

	if (error)
		program_detach(&set->attachment);
	set->is_attached = set->count && !error;
	return error;
}

static void detach(struct probe_set *set)
{
	program_detach(&set->attachment);
	set->is_attached = false;
}

static void refill(struct probe_set *set, int64_t per_second, int64_t most)
{
	int64_t now_ns = clock_ns(CLOCK_MONOTONIC);

	set->tokens =
		min64(set->tokens + (now_ns - set->refilled_ns) / (SECOND / per_second), most);
	set->refilled_ns = now_ns;
}

static bool must_throttle(const struct alloc_probes *probes)
{
	return probes->sampling.is_attached && probes->sampling.tokens < 0;
}

static int on_event(void *context, void *data, size_t size)
{
	struct alloc_probes *probes = context;
	bool is_late = clock_ns(CLOCK_THREAD_CPUTIME_ID) > probes->drain_ends_ns;

	(void)size;
	if (is_late && probes->is_stopping) {
		probes->unread++;
		return 0;
	}
	probes->take(probes->context, data);
	probes->sampling.tokens -= ((const struct jgc_alloc_event *)data)->kind != JGC_THREAD_EXIT;
	/* A flood must not keep us from taking the probes out. */
	return is_late || must_throttle(probes) ? -EAGAIN : 0;
}

int alloc_probes_open(struct alloc_probes *probes, const struct jvm *jvm,
		      enum attach_method attach_method, bool may_count, struct fault *fault)
{
	size_t size;
	const void *bytes = alloc_bpf__elf_bytes(&size);
	__u32 zero = 0;

	probes->jvm = jvm;
	if (jvm->depth < DEPTH_SYMBOLS)
		return fail(fault, EPERM, NO_MEMORY_ACCESS, jvm->process.pid);
	configure_sampling(probes);
	if (may_count && flags_number(&jvm->flags, "DTraceAllocProbes") > 0)
		configure_counting(probes);
	if (!jvm->symbols.addresses[SYMBOL_NEW_BUFFER] && !probes->counting.count)
		return fail(fault, ENOTSUP,
			    "the libjvm.so of JVM %d has no symbols for its allocation hooks: use "
			    "a JDK build that is not stripped",
			    jvm->process.pid);

	int error = program_load(&probes->program, bytes, size, attach_method,
				 probes->with_stacks ? "ring" : "counts",
				 probes->with_stacks	  ? JGC_STACK_RING_BYTES
				 : probes->counting.count ? JGC_ALLOC_CLASSES
							  : 1,
				 fault);

	if (error)
		return error;
	probes->ring =
		ring_buffer__new(program_map(&probes->program, "ring"), on_event, probes, NULL);
	if (!probes->ring || bpf_map_update_elem(program_map(&probes->program, "plans"), &zero,
						 &probes->config, BPF_ANY))
		return fail(fault, errno, "cannot set up the allocation probes: %s",
			    strerror(errno));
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
	detach(&probes->counting);
	detach(&probes->sampling);
	detach(&probes->exits);
	ring_buffer__free(probes->ring);
	probes->ring = NULL;
	program_close(&probes->program);
}

/* Also charges the hits that sent no event. */
static void consume(struct alloc_probes *probes)
{
	struct jgc_alloc_config *config = &probes->config;
	int64_t lost = (int64_t)config->lost;
	int64_t skipped = (int64_t)config->skipped;
	__u32 zero = 0;

	probes->drain_ends_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID) + MOST_DRAIN_NS;
	ring_buffer__consume(probes->ring);
	bpf_map_lookup_elem(program_map(&probes->program, "plans"), &zero, config);
	probes->sampling.tokens -=
		(int64_t)config->lost - lost + (int64_t)config->skipped - skipped;
	probes->gaps += (int64_t)config->lost != lost;
}

void alloc_probes_drain(struct alloc_probes *probes)
{
	struct probe_set *set = &probes->sampling;
	struct fault ignored;

	refill(set, SAMPLING_HITS_PER_SECOND, MOST_SAMPLING_TOKENS);
	consume(probes);
	if (must_throttle(probes)) {
		detach(set);
		consume(probes);
	}
	probes->gaps += set->count && !set->is_attached;
	if (!set->is_attached && set->tokens > SAMPLING_HITS_PER_SECOND / 2)
		attach(probes, set, &ignored);
}

void alloc_probes_stop(struct alloc_probes *probes)
{
	detach(&probes->sampling);
	detach(&probes->exits);
	probes->is_stopping = true;
	consume(probes);
}

int64_t alloc_probes_lost(const struct alloc_probes *probes)
{
	return (int64_t)(probes->config.lost + probes->config.uncounted) + probes->unread;
}

void alloc_probes_each_count(struct alloc_probes *probes,
			     void (*each)(void *context, uint64_t key,
					  struct jgc_alloc_count count))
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
	refill(&probes->counting, COUNTED_PER_SECOND, COUNTED_AT_FIRST);
	probes->counting.tokens -= counted - probes->counted;
	probes->counted = counted;
	if (probes->counting.tokens < 0)
		detach(&probes->counting);
}
