// SPDX-License-Identifier: MIT
#include "user/probe/gc_sites.h"

#include <errno.h>
#include <string.h>

#include "model/events/visibility.h"
#include "user/elf/usdt.h"
#include "user/heap/layout.h"
#include "user/heap/objects.h"
#include "user/hotspot/memory_managers.h"
#include "user/hotspot/promotion_average.h"
#include "user/hotspot/threads.h"
#include "user/util/text.h"

#define ON(collector) (1U << COLLECTOR_##collector)
#define ON_ALL (~0U)
#define ON_CONCURRENT (ON(CMS) | ON(G1) | ON(ZGC) | ON(SHENANDOAH))

/* Where a site's argument comes from. `index` counts from 1, so that 0 is "none". */
struct argument {
	int index;
	int size;
	bool in_memory; /* the argument points to it, at `value` bytes */
	int value;	/* otherwise, with no index and a size: a constant */
};

#define ARG(n, bytes) .index = (n) + 1, .size = (bytes)
#define FIELD(n, offset, bytes) ARG(n, bytes), .in_memory = true, .value = (offset)
#define CONSTANT(number) .size = WORD, .value = (number)
#define STATS_OFFSET (-1) /* found in the JVM */

#define FD_STREAM_FD_OFFSET 40

/* A failure's report is a CopyFailedInfo: a vtable, the first size, the smallest, total, count. */
#define FAILURE_ARGS                                                                               \
	{ 0 }, { FIELD(1, 24, 8) }, { FIELD(1, 32, 4) },                                           \
	{                                                                                          \
		FIELD(1, 8, 8)                                                                     \
	}
/* A ZGC phase holds its name after a vtable and a group. Its start and end come by reference. */
#define STALL_ARGS(start)                                                                          \
	{ FIELD(0, 16, 8) }, { FIELD(start, 0, 8) },                                               \
	{                                                                                          \
		FIELD((start) + 1, 0, 8)                                                           \
	}
#define POOL_ARGS                                                                                  \
	{ ARG(2, 8) }, { ARG(0, 8) }, { ARG(5, 8) }, { ARG(6, 8) },                                \
	{                                                                                          \
		ARG(7, 8)                                                                          \
	}

static const struct usdt_site {
	const char *provider;
	const char *name;
	enum jgc_kind kind;
	unsigned int collectors;
	struct argument args[JGC_ARGS];
} usdt_sites[] = {
	{ "hotspot", "mem__pool__gc__begin", JGC_POOL_BEGIN, ON_ALL, { POOL_ARGS } },
	{ "hotspot", "mem__pool__gc__end", JGC_POOL_END, ON_ALL, { POOL_ARGS } },
	{ "hotspot", "gc__begin", JGC_WORK_BEGIN, ON_ALL, { { 0 } } },
	{ "hotspot", "gc__end", JGC_WORK_END, ON_ALL, { { 0 } } },
	{ "hotspot", "vmops__end", JGC_WORK_END, ON(ZGC) | ON(SHENANDOAH), { { 0 } } },
	{ "hotspot", "vmops__begin", JGC_OPERATION, ON_ALL, { { ARG(0, 8) } } },
	{ "hs_private", "safepoint__begin", JGC_STOP_BEGIN, ON_ALL, { { 0 } } },
	{ "hs_private", "safepoint__end", JGC_STOP_END, ON_ALL, { { 0 } } },
};

static const struct symbol_site {
	enum symbol symbol;
	enum jgc_kind kind;
	unsigned int beside_usdt; /* the collectors that need it even where there are USDT probes */
	unsigned int alone;	  /* those that need it where there are none */
	struct argument args[JGC_ARGS];
} symbol_sites[] = {
	{ SYMBOL_STOP_BEGIN, JGC_STOP_BEGIN, 0, ON_ALL, { { 0 } } },
	{ SYMBOL_STOP_END, JGC_STOP_END, 0, ON_ALL, { { 0 } } },
	{ SYMBOL_OPERATION, JGC_OPERATION, 0, ON_ALL, { { 0 }, { FIELD(0, 0, 8) } } },
	{ SYMBOL_OPERATIONS_DONE, JGC_WORK_END, 0, ON_CONCURRENT, { { 0 } } },
	{ SYMBOL_MANAGER_BEGIN,
	  JGC_MANAGER_BEGIN,
	  0,
	  ON_ALL,
	  { { 0 }, { ARG(0, 8) }, { ARG(2, 1) } } },
	/* This tells whether a G1 pause may collect old regions, and the cause of a ZGC cycle. */
	{ SYMBOL_MANAGER_END,
	  JGC_MANAGER_END,
	  ON(G1) | ON(ZGC),
	  ON_ALL,
	  { { FIELD(0, STATS_OFFSET, 8) },
	    { ARG(0, 8) },
	    { ARG(1, 1) },
	    { ARG(5, 4) },
	    { ARG(6, 1) } } },
	{ SYMBOL_STATS_READY, JGC_STATS_READY, 0, ON_ALL, { { 0 } } },
	{ SYMBOL_AGE_TABLE,
	  JGC_AGE_TABLE,
	  ON(SERIAL) | ON(CMS) | ON(G1),
	  0,
	  { { 0 }, { ARG(0, 8) }, { ARG(1, 8) } } },
	{ SYMBOL_PROMOTION_FAILED,
	  JGC_FAILURE,
	  ON(SERIAL) | ON(CMS) | ON(PARALLEL),
	  0,
	  { FAILURE_ARGS } },
	{ SYMBOL_EVACUATION_FAILED, JGC_FAILURE, ON(G1), 0, { FAILURE_ARGS } },
	{ SYMBOL_MODE_FAILURE, JGC_MODE_FAILURE, ON(CMS), 0, { { 0 } } },
	{ SYMBOL_OUT_OF_MEMORY, JGC_OUT_OF_MEMORY, ON_ALL, 0, { { ARG(0, 8) } } },
	{ SYMBOL_G1_PAUSE_TYPE, JGC_PAUSE_TYPE, ON(G1), 0, { { 0 }, { ARG(1, 4) } } },
	{ SYMBOL_G1_REMARK, JGC_PHASE, ON(G1), 0, { { 0 }, { CONSTANT(JGC_PHASE_REMARK) } } },
	{ SYMBOL_G1_CLEANUP, JGC_PHASE, ON(G1), 0, { { 0 }, { CONSTANT(JGC_PHASE_CLEANUP) } } },
	{ SYMBOL_Z_STALL, JGC_STALL, ON(ZGC), 0, { STALL_ARGS(1) } },
	{ SYMBOL_X_STALL, JGC_STALL, ON(ZGC), 0, { STALL_ARGS(1) } },
	{ SYMBOL_Z_STALL_WITH_TIMER, JGC_STALL, ON(ZGC), 0, { STALL_ARGS(2) } },
	{ SYMBOL_SHENANDOAH_STALL, JGC_STALL, ON(SHENANDOAH), 0, { { 0 } } },
};

struct finder {
	struct gc_sites *sites;
	const struct jvm *jvm;
	struct memory_managers managers;
	unsigned int kinds; /* a bit for each kind of site planned */
	bool overflowed;
};

static struct jgc_site *add_site(struct finder *finder, enum jgc_kind kind, uint64_t address)
{
	struct gc_sites *sites = finder->sites;
	int64_t offset = image_code_offset(&finder->jvm->library.image, address);

	finder->overflowed |= sites->site_count == JGC_SITES;
	if (!known(offset) || finder->overflowed)
		return NULL;
	finder->kinds |= 1U << kind;
	sites->offsets[sites->site_count] = offset;
	sites->config.sites[sites->site_count] = (struct jgc_site){ .kind = kind };
	return &sites->config.sites[sites->site_count++];
}

struct jgc_fetch gc_sites_fetch(struct operand operand)
{
	static const enum jgc_from from[] = {
		[OPERAND_UNKNOWN] = JGC_FROM_NOWHERE,
		[OPERAND_CONSTANT] = JGC_FROM_CONSTANT,
		[OPERAND_REGISTER] = JGC_FROM_REGISTER,
		[OPERAND_MEMORY] = JGC_FROM_REGISTER_MEMORY,
	};

	return (struct jgc_fetch){
		.from = from[operand.type],
		.base = operand.type == OPERAND_CONSTANT ? operand.value : operand.register_offset,
		.offset = (int32_t)operand.value,
		.size = operand.size,
		.is_signed = operand.is_signed,
	};
}

static void take_probe(void *context, const struct usdt_probe *probe)
{
	struct finder *finder = context;
	struct operand operands[USDT_MAX_ARGS];

	for (const struct usdt_site *row = usdt_sites; row < usdt_sites + COUNT(usdt_sites);
	     row++) {
		/* A probe behind a semaphore would have the kernel write to the JVM. None has one.
		 */
		if (strcmp(probe->name, row->name) != 0 ||
		    strcmp(probe->provider, row->provider) != 0 || probe->semaphore ||
		    !(row->collectors & 1U << finder->jvm->facts.collector))
			continue;

		struct jgc_site *site = add_site(finder, row->kind, probe->address);

		usdt_parse_arguments(probe->arguments, finder->jvm->library.image.header.e_machine,
				     operands);
		for (int i = 0; site && i < JGC_ARGS && row->args[i].index; i++)
			site->args[i] = gc_sites_fetch(operands[row->args[i].index - 1]);
	}
}

static struct jgc_fetch fetch_argument(const struct finder *finder, struct argument argument)
{
	struct operand operand = { .type = argument.size ? OPERAND_CONSTANT : OPERAND_UNKNOWN };

	if (argument.index)
		operand = function_argument(finder->jvm->library.image.header.e_machine,
					    argument.index - 1);
	if (argument.in_memory)
		operand.type = OPERAND_MEMORY;
	operand.value +=
		argument.value == STATS_OFFSET ? finder->managers.stats_offset : argument.value;
	operand.size = argument.size;
	return gc_sites_fetch(operand);
}

/* NULL if libjvm has no such function. */
static struct jgc_site *add_function(struct finder *finder, enum symbol symbol, enum jgc_kind kind,
				     const struct argument args[JGC_ARGS])
{
	uint64_t address = finder->jvm->symbols.addresses[symbol];
	struct jgc_site *site =
		address ? add_site(finder, kind, address - finder->jvm->library.bias) : NULL;

	for (int i = 0; site && i < JGC_ARGS; i++)
		site->args[i] = fetch_argument(finder, args[i]);
	return site;
}

static void add_symbol_sites(struct finder *finder)
{
	const struct jvm *jvm = finder->jvm;
	bool alone = finder->sites->origin == ORIGIN_UPROBE;

	for (size_t i = 0; i < COUNT(symbol_sites); i++) {
		const struct symbol_site *row = &symbol_sites[i];
		unsigned int collectors = row->beside_usdt | (alone ? row->alone : 0);

		if (collectors & 1U << jvm->facts.collector)
			add_function(finder, row->symbol, row->kind, row->args);
	}
	/* From JDK 22, objects that stay in a pinned region are reported as failures too. */
	if (jvm->facts.collector == COLLECTOR_G1 &&
	    known(flags_number(&jvm->flags, "G1NumCollectionsKeepPinned")))
		add_function(finder, SYMBOL_G1_PAUSE_END, JGC_PAUSE_END,
			     (struct argument[JGC_ARGS]){ { 0 }, { ARG(2, 1) } });
}

static void add_fatal_error_site(struct finder *finder)
{
	const uint64_t *at = finder->jvm->symbols.addresses;
	uint64_t stream = at[SYMBOL_ERROR_STREAM];
	struct jgc_site *site = add_function(finder, SYMBOL_ERROR_REPORT, JGC_FATAL_ERROR,
					     (struct argument[JGC_ARGS]){ 0 });

	if (!site)
		return;
	site->args[0] = (struct jgc_fetch){ at[SYMBOL_ERROR_BUFFER], 0, JGC_FROM_CONSTANT, WORD };
	site->args[1] =
		(struct jgc_fetch){ at[SYMBOL_ERROR_FILE_FD] ?: stream + FD_STREAM_FD_OFFSET, 0,
				    JGC_FROM_ADDRESS, 4 };
}

/* JVM_StartThread frees a JavaThread that got no OSThread, and throws an OutOfMemoryError. */
static void add_thread_failure_site(struct finder *finder)
{
	int64_t offset = vmstructs_find(&finder->jvm->vmstructs, OS_THREAD);

	if (offset > 0 && offset <= INT32_MAX)
		add_function(finder, SYMBOL_THREAD_FREED, JGC_THREAD_FAILED,
			     (struct argument[JGC_ARGS]){ { 0 }, { FIELD(0, (int)offset, WORD) } });
}

/*
 * From JDK 9, only the retries of a direct buffer's allocation ask whether references are pending.
 * On JDK 8 they begin with System.gc(). The site for exceptions comes last, and is not counted.
 */
static void add_direct_buffer_sites(struct finder *finder)
{
	const struct jvm *jvm = finder->jvm;
	struct objects objects;

	if (!jvm->symbols.addresses[SYMBOL_VM_CLASSES] || !objects_init(&objects, jvm, NULL, 0))
		return;

	int high_bits = objects.narrow_classes && !objects.compact ? 32 : 0;
	const struct argument exception[JGC_ARGS] = {
		{ 0 },
		{ FIELD(1, 0, WORD) },
		{ CONSTANT(objects.compact ? 0 : WORD) },
		{ CONSTANT(high_bits) },
		{ CONSTANT(objects.compact ? COMPACT_CLASS_SHIFT : high_bits) },
	};

	add_function(finder,
		     jvm->symbols.addresses[SYMBOL_PENDING_REFERENCES] ? SYMBOL_PENDING_REFERENCES
								       : SYMBOL_SYSTEM_GC,
		     JGC_DIRECT_RETRY, (struct argument[JGC_ARGS]){ 0 });
	finder->sites->has_exception_site =
		add_function(finder, SYMBOL_FILL_IN_STACK_TRACE, JGC_EXCEPTION, exception);
	finder->sites->site_count -= finder->sites->has_exception_site;
}

static void describe_heap(struct jgc_jvm *config, const struct jvm *jvm,
			  const struct memory_managers *managers)
{
	const struct collector_names *names = jvm->names;
	struct heap_layout layout;

	heap_layout_locate(&layout, jvm);
	memcpy(config->values, layout.values, sizeof(config->values));
	config->ages_at = layout.ages_at;
	config->cause_at = layout.cause_at;
	config->average_at = promotion_average_find_average(jvm);
	for (int i = 0; i < JGC_POOLS; i++) {
		if (!names->pools[i])
			continue;
		TEXT_COPY(config->pool_names[i].text, names->pools[i]);
		config->pool_indexes[i] = managers->pool_indexes[i];
		config->pools_wanted |= 1U << i;
	}
	for (int i = 0; i < JGC_MANAGERS && names->managers[i].name; i++) {
		struct jgc_manager *manager = &config->managers[i];

		TEXT_COPY(manager->name.text, names->managers[i].name);
		manager->role = names->managers[i].role;
		manager->address = managers->addresses[i];
		manager->cause_code = manager->all_pools = JGC_UNREAD;
		memset(manager->bursts, 0xff, sizeof(manager->bursts));
	}
}

static bool has_kinds(const struct finder *finder, unsigned int kinds)
{
	return (finder->kinds & kinds) == kinds;
}

static int64_t unprobed_events(const struct finder *finder)
{
	static const enum jgc_kind sites[EVENT_KINDS] = {
		[EVENT_FAILURE] = JGC_FAILURE,
		[EVENT_OUT_OF_MEMORY] = JGC_OUT_OF_MEMORY,
		[EVENT_STALL] = JGC_STALL,
		[EVENT_SAFEPOINT] = JGC_STOP_BEGIN,
	};
	int64_t unprobed = 0;

	/* Without the sites for collections there is no plan. */
	for (int kind = EVENT_FAILURE; kind < EVENT_KINDS; kind++)
		if (!has_kinds(finder, 1U << sites[kind]))
			unprobed |= EVENT_BIT(kind);
	return unprobed;
}

int gc_sites_make(struct gc_sites *sites, const struct jvm *jvm, enum source_kind source_kind,
		  struct fault *fault)
{
	struct finder finder = { .sites = sites, .jvm = jvm };
	int pid = jvm->process.pid;

	if (jvm->depth < DEPTH_SYMBOLS)
		return fail(fault, EPERM, NO_MEMORY_ACCESS, pid);

	bool has_managers = memory_managers_find(&finder.managers, jvm);

	memset(sites, 0, sizeof(*sites));
	if (source_kind != SOURCE_UPROBE)
		usdt_each_probe(&jvm->library.image, take_probe, &finder);
	if (!has_kinds(&finder, 1U << JGC_POOL_BEGIN | 1U << JGC_POOL_END)) {
		if (source_kind == SOURCE_USDT)
			return fail(
				fault, ENOTSUP,
				"the libjvm.so of JVM %d has no USDT probes: leave out --source",
				pid);
		sites->origin = ORIGIN_UPROBE;
		sites->site_count = 0;
		finder.kinds = 0;
	}
	if (!has_managers && !jvm->symbols.stripped && sites->origin == ORIGIN_UPROBE)
		return fail(fault, EAGAIN, "cannot find the memory managers of JVM %d (JDK %s)",
			    pid, jvm->facts.version);
	add_symbol_sites(&finder);
	add_fatal_error_site(&finder);
	add_thread_failure_site(&finder);
	add_direct_buffer_sites(&finder);
	if (sites->origin == ORIGIN_UPROBE &&
	    !has_kinds(&finder,
		       1U << JGC_MANAGER_BEGIN | 1U << JGC_MANAGER_END | 1U << JGC_STATS_READY))
		return fail(fault, ENOTSUP,
			    "the libjvm.so of JVM %d has %s symbols to probe: use a JDK build that "
			    "is not stripped",
			    pid, source_kind == SOURCE_UPROBE ? "no" : "neither USDT probes nor");
	if (finder.overflowed)
		return fail(fault, E2BIG, "the libjvm.so of JVM %d has over %d probe sites", pid,
			    JGC_SITES);
	sites->unprobed = unprobed_events(&finder);
	describe_heap(&sites->config, jvm, &finder.managers);
	return 0;
}

void gc_sites_describe(const struct gc_sites *sites, struct jvm *jvm)
{
	jvm->facts.origin = sites->origin;
	visibility_of_probes(&jvm->facts, sites->unprobed, jvm->symbols.stripped,
			     jvm->counters.count);
}
