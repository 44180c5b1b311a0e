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

#define MOST_SAMPLING_CREDIT (2 * HOOK_HITS_PER_SECOND)
#define MOST_DRAIN_NS (100 * MILLISECOND)
#define SAMPLING_BYTES_WITHOUT_TLABS 512

/* Which argument of the function each of the site's is, counting from 1. */
static const struct hook {
	enum symbol symbol;
	enum jgc_alloc_kind kind;
	int args[JGC_ARGS];
} sampling_hooks[] = {
	{ SYMBOL_NEW_BUFFER, JGC_NEW_BUFFER, { 1, 2, 4, 5, 3 } },
	{ SYMBOL_OUTSIDE_BUFFER, JGC_OUTSIDE_BUFFER, { 1, 2, 3, 4 } },
	{ SYMBOL_NEEDS_GC, JGC_NEEDS_GC, { 0 } },
}, exit_hook = { SYMBOL_THREAD_EXIT, JGC_THREAD_EXIT, { 0, 0, 0, 1 } };

/* One of these calls the other, unless the compiler has given each a probe of its own. */
static const struct hook object_hooks[] = {
	{ SYMBOL_EACH_OBJECT, JGC_EACH_OBJECT, { 0, 1 } },
	{ SYMBOL_EACH_OBJECT_OF_THREAD, JGC_EACH_OBJECT, { 0, 2 } },
};

static struct jgc_site *add_site(struct alloc_probes *hooks, struct hook_set *set,
				 enum jgc_alloc_kind kind, uint64_t address)
{
	int64_t offset = image_code_offset(&hooks->jvm->library.image, address);
	int index = set->first + set->count;

	if (!known(offset) || index == JGC_SITES)
		return NULL;
	set->count++;
	hooks->offsets[index] = offset;
	hooks->plan.sites[index].kind = kind;
	return &hooks->plan.sites[index];
}

static void add_hook(struct alloc_probes *hooks, struct hook_set *set, const struct hook *hook)
{
	const struct jvm *jvm = hooks->jvm;
	uint64_t address = jvm->symbols.addresses[hook->symbol];
	struct jgc_site *site =
		address ? add_site(hooks, set, hook->kind, address - jvm->library.bias) : NULL;

	for (int i = 0; site && i < JGC_ARGS; i++)
		if (hook->args[i])
			site->args[i] = gc_sites_fetch(function_argument(
				jvm->library.image.header.e_machine, hook->args[i] - 1));
}

static void add_usdt(void *context, const struct usdt_probe *probe)
{
	struct alloc_probes *hooks = context;
	struct operand operands[USDT_MAX_ARGS];

	if (strcmp(probe->name, "object__alloc") != 0 || probe->semaphore)
		return;

	/* Where the probe's own size is wrong, the function around it is probed: it has the object.
	 */
	if (!hooks->counts_by_name) {
		const uint64_t *starts = hooks->jvm->symbols.addresses;
		uint64_t site = probe->address + hooks->jvm->library.bias;

		add_hook(hooks, &hooks->counting,
			 &object_hooks[site - starts[object_hooks[1].symbol] <
				       site - starts[object_hooks[0].symbol]]);
		return;
	}

	struct jgc_site *site = add_site(hooks, &hooks->counting, JGC_EACH_NAMED, probe->address);

	usdt_parse_arguments(probe->arguments, hooks->jvm->library.image.header.e_machine,
			     operands);
	if (site) {
		site->args[0] = gc_sites_fetch(operands[1]);
		site->args[2] = gc_sites_fetch(operands[3]);
	}
}

static void plan_counting(struct alloc_probes *hooks)
{
	const struct jvm *jvm = hooks->jvm;
	struct jgc_alloc_plan *plan = &hooks->plan;
	struct objects objects;

	hooks->counting.first = hooks->exits.first + hooks->exits.count;
	hooks->counts_by_name = !release_has(jvm->facts.jdk, ALLOC_PROBE_MISSIZES);
	if (!objects_init(&objects, jvm, NULL, 0))
		return;
	usdt_each_probe(&jvm->library.image, add_usdt, hooks);
	plan->class_bytes = objects.narrow_classes ? 4 : WORD;
	plan->class_base = objects.class_base;
	plan->class_shift = objects.class_shift;
	plan->length = objects.length_offset;
	plan->layout = vmstructs_find(&jvm->vmstructs, "Klass::_layout_helper");
	plan->alignment = objects.alignment;
}

/* What must rise before a filled buffer's memory is reused. Shenandoah's cycles raise no count. */
static uint64_t collections_at(const struct jvm *jvm)
{
	return jvm->facts.collector == COLLECTOR_SHENANDOAH
		       ? perfdata_address(&jvm->counters, "sun.rt.safepoints")
		       : heap_layout_collections_at(&jvm->vmstructs);
}

static void plan_sampling(struct alloc_probes *hooks)
{
	const struct vmstructs *vmstructs = &hooks->jvm->vmstructs;
	struct jgc_alloc_plan *plan = &hooks->plan;
	int64_t buffer = vmstructs_find(vmstructs, "Thread::_tlab");

	for (size_t i = 0; i < COUNT(sampling_hooks); i++)
		add_hook(hooks, &hooks->sampling, &sampling_hooks[i]);
	hooks->exits.first = hooks->sampling.count;
	add_hook(hooks, &hooks->exits, &exit_hook);
	plan->with_stacks = hooks->with_stacks;
	plan->stack = unwind_plan(hooks->jvm);
	plan->allocated = vmstructs_find(vmstructs, "Thread::_allocated_bytes");
	plan->buffer_start = buffer + vmstructs_find(vmstructs, "ThreadLocalAllocBuffer::_start");
	plan->buffer_top = buffer + vmstructs_find(vmstructs, "ThreadLocalAllocBuffer::_top");
	plan->collections_at = collections_at(hooks->jvm);
	if (flags_number(&hooks->jvm->flags, "UseTLAB") == 0)
		plan->sampling_bytes = SAMPLING_BYTES_WITHOUT_TLABS;
	plan->os_thread = vmstructs_find(vmstructs, OS_THREAD);
	plan->thread_id = vmstructs_find(vmstructs, "OSThread::_thread_id");
}

static int plant(struct alloc_probes *hooks, struct hook_set *set, struct fault *fault)
{
	int error = set->count ? program_attach(&hooks->program, hooks->jvm,
						hooks->offsets + set->first, set->count, set->first,
						&set->planted, fault)
			       : 0;

	if (error)
		program_detach(&set->planted);
	set->is_attached = set->count && !error;
	return error;
}

static void uproot(struct hook_set *set)
{
	program_detach(&set->planted);
	set->is_attached = false;
}

static void earn(struct hook_set *set, int64_t per_second, int64_t most)
{
	int64_t now_ns = clock_ns(CLOCK_MONOTONIC);

	set->credit =
		min64(set->credit + (now_ns - set->credited_ns) / (SECOND / per_second), most);
	set->credited_ns = now_ns;
}

static bool must_pause(const struct alloc_probes *hooks)
{
	return hooks->sampling.is_attached && hooks->sampling.credit < 0;
}

static int hand_out(void *context, void *data, size_t size)
{
	struct alloc_probes *hooks = context;
	bool is_late = clock_ns(CLOCK_THREAD_CPUTIME_ID) > hooks->drain_ends_ns;

	(void)size;
	if (is_late && hooks->is_stopping) {
		hooks->unread++;
		return 0;
	}
	hooks->take(hooks->context, data);
	hooks->sampling.credit -= ((const struct jgc_alloc_event *)data)->kind != JGC_THREAD_EXIT;
	/* A flood must not keep us from taking the probes out. */
	return is_late || must_pause(hooks) ? -EAGAIN : 0;
}

int alloc_probes_open(struct alloc_probes *hooks, const struct jvm *jvm,
		      enum attach_method attach_method, bool may_count, struct fault *fault)
{
	size_t size;
	const void *bytes = alloc_bpf__elf_bytes(&size);
	__u32 zero = 0;

	hooks->jvm = jvm;
	if (jvm->depth < DEPTH_SYMBOLS)
		return fail(fault, EPERM, NO_MEMORY_ACCESS, jvm->process.pid);
	plan_sampling(hooks);
	if (may_count && flags_number(&jvm->flags, "DTraceAllocProbes") > 0)
		plan_counting(hooks);
	if (!jvm->symbols.addresses[SYMBOL_NEW_BUFFER] && !hooks->counting.count)
		return fail(fault, ENOTSUP,
			    "the libjvm.so of JVM %d has no symbols for its allocation hooks: use "
			    "a JDK build that is not stripped",
			    jvm->process.pid);

	int error = program_load(&hooks->program, bytes, size, attach_method,
				 hooks->with_stacks ? "ring" : "counts",
				 hooks->with_stacks	 ? JGC_STACK_RING_BYTES
				 : hooks->counting.count ? JGC_ALLOC_CLASSES
							 : 1,
				 fault);

	if (error)
		return error;
	hooks->ring = ring_buffer__new(program_map(&hooks->program, "ring"), hand_out, hooks, NULL);
	if (!hooks->ring || bpf_map_update_elem(program_map(&hooks->program, "plans"), &zero,
						&hooks->plan, BPF_ANY))
		return fail(fault, errno, "cannot set up the allocation probes: %s",
			    strerror(errno));
	hooks->sampling.credit = MOST_SAMPLING_CREDIT;
	hooks->counting.credit = COUNTED_AT_FIRST;
	hooks->sampling.credited_ns = hooks->counting.credited_ns = clock_ns(CLOCK_MONOTONIC);
	return plant(hooks, &hooks->exits, fault) ?: plant(hooks, &hooks->counting, fault);
}

int alloc_probes_start(struct alloc_probes *hooks, struct fault *fault)
{
	return plant(hooks, &hooks->sampling, fault);
}

void alloc_probes_close(struct alloc_probes *hooks)
{
	uproot(&hooks->counting);
	uproot(&hooks->sampling);
	uproot(&hooks->exits);
	ring_buffer__free(hooks->ring);
	hooks->ring = NULL;
	program_close(&hooks->program);
}

/* Also charges the hits that sent no event. */
static void consume(struct alloc_probes *hooks)
{
	struct jgc_alloc_plan *plan = &hooks->plan;
	int64_t lost = (int64_t)plan->lost;
	int64_t passed_over = (int64_t)plan->passed_over;
	__u32 zero = 0;

	hooks->drain_ends_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID) + MOST_DRAIN_NS;
	ring_buffer__consume(hooks->ring);
	bpf_map_lookup_elem(program_map(&hooks->program, "plans"), &zero, plan);
	hooks->sampling.credit -=
		(int64_t)plan->lost - lost + (int64_t)plan->passed_over - passed_over;
	hooks->gaps += (int64_t)plan->lost != lost;
}

void alloc_probes_drain(struct alloc_probes *hooks)
{
	struct hook_set *set = &hooks->sampling;
	struct fault ignored;

	earn(set, HOOK_HITS_PER_SECOND, MOST_SAMPLING_CREDIT);
	consume(hooks);
	if (must_pause(hooks)) {
		uproot(set);
		consume(hooks);
	}
	hooks->gaps += set->count && !set->is_attached;
	if (!set->is_attached && set->credit > HOOK_HITS_PER_SECOND / 2)
		plant(hooks, set, &ignored);
}

void alloc_probes_stop(struct alloc_probes *hooks)
{
	uproot(&hooks->sampling);
	uproot(&hooks->exits);
	hooks->is_stopping = true;
	consume(hooks);
}

int64_t alloc_probes_lost(const struct alloc_probes *hooks)
{
	return (int64_t)(hooks->plan.lost + hooks->plan.uncounted) + hooks->unread;
}

void alloc_probes_each_count(struct alloc_probes *hooks, void (*each)(void *context, uint64_t key,
								      struct jgc_alloc_count count))
{
	int map = program_map(&hooks->program, "counts");
	int64_t counted = (int64_t)hooks->plan.uncounted;
	struct jgc_alloc_count count;
	__u64 key;

	for (void *last = NULL; !bpf_map_get_next_key(map, last, &key); last = &key) {
		if (bpf_map_lookup_elem(map, &key, &count))
			continue;
		each(hooks->context, key, count);
		counted += (int64_t)count.objects;
	}
	earn(&hooks->counting, COUNTED_PER_SECOND, COUNTED_AT_FIRST);
	hooks->counting.credit -= counted - hooks->counted;
	hooks->counted = counted;
	if (hooks->counting.credit < 0)
		uproot(&hooks->counting);
}
