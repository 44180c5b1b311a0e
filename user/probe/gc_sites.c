// SPDX-License-Identifier: MIT
#include "user/probe/gc_sites.h"

#include <string.h>

#include "user/heap/heap_ops.h"

#include "user/heap/objects.h"
#include "user/hotspot/memory_managers.h"
#include "user/probe/program.h"
#include "user/threads/threads.h"
#include "user/util/text.h"

#define ON(collector) (1U << COLLECTOR_##collector)
#define ON_ALL (~0U)
#define ON_DEFNEW (ON(SERIAL) | ON(CMS))
#define ON_CONCURRENT (ON(CMS) | ON(G1) | ON(ZGC) | ON(SHENANDOAH))

#define FD_STREAM_FD_OFFSET 40

/* A failure's report is a CopyFailedInfo: a vtable, the first size, the smallest, total, count. */
#define FAILURE_ARGS [1] = { FIELD(1, 24, 8) }, { FIELD(1, 32, 4) }, [3] = { FIELD(1, 8, 8) }
/* A ZGC phase holds its name after a vtable and a group. Its start and end come by reference. */
#define STALL_ARGS(n) [0] = { FIELD(0, 16, 8) }, { FIELD(n, 0, 8) }, [2] = { FIELD((n) + 1, 0, 8) }
#define POOL_ARGS                                                                                  \
	[0] = { ARG(2, 8) }, { ARG(0, 8) }, { ARG(5, 8) }, { ARG(6, 8) }, [4] = { ARG(7, 8) }
#define GC_BEGIN_ARGS [1] = { ARG(0, 8) }, [2] = { ARG(2, 1) }
#define GC_END_ARGS [1] = { ARG(0, 8) }, { ARG(1, 1) }, { ARG(5, 4) }, [4] = { ARG(6, 1) }
#define AGE_TABLE_ARGS [1] = { ARG(0, 8) }, [2] = { ARG(1, 8) }

static const struct usdt_site {
	const char *provider;
	const char *name;
	enum jgc_kind kind;
	unsigned int collectors;
	struct site_argument args[JGC_ARGS];
} usdt_sites[] = {
	{ "hotspot", "mem__pool__gc__begin", JGC_POOL_BEGIN, ON_ALL, { POOL_ARGS } },
	{ "hotspot", "mem__pool__gc__end", JGC_POOL_END, ON_ALL, { POOL_ARGS } },
	{ "hotspot", "gc__begin", JGC_WORK_BEGIN, ON_ALL },
	{ "hotspot", "gc__end", JGC_WORK_END, ON_ALL },
	{ "hotspot", "vmops__end", JGC_WORK_END, ON(ZGC) | ON(SHENANDOAH) },
	{ "hotspot", "vmops__begin", JGC_OPERATION, ON_ALL, { { ARG(0, 8) } } },
	{ "hs_private", "safepoint__begin", JGC_SAFEPOINT_BEGIN, ON_ALL },
	{ "hs_private", "safepoint__end", JGC_SAFEPOINT_END, ON_ALL },
};

static const struct symbol_site {
	enum symbol symbol;
	enum jgc_kind kind;
	unsigned int beside_usdt; /* the collectors that need it even where there are USDT probes */
	unsigned int alone;	  /* those that need it where there are none */
	struct site_argument args[JGC_ARGS];
} symbol_sites[] = {
	{ SYMBOL_SAFEPOINT_BEGIN, JGC_SAFEPOINT_BEGIN, 0, ON_ALL },
	{ SYMBOL_SAFEPOINT_END, JGC_SAFEPOINT_END, 0, ON_ALL },
	{ SYMBOL_OPERATION, JGC_OPERATION, 0, ON_ALL, { { 0 }, { FIELD(0, 0, 8) } } },
	{ SYMBOL_OPERATIONS_DONE, JGC_WORK_END, 0, ON_CONCURRENT },
	{ SYMBOL_MANAGER_BEGIN, JGC_MANAGER_BEGIN, 0, ON_ALL, { GC_BEGIN_ARGS } },
	/* This tells whether a G1 pause may collect old regions, and the cause of a ZGC cycle. */
	{ SYMBOL_MANAGER_END, JGC_MANAGER_END, ON(G1) | ON(ZGC), ON_ALL, { GC_END_ARGS } },
	{ SYMBOL_STATS_READY, JGC_STATS_READY, 0, ON_ALL },
	{ SYMBOL_AGE_TABLE, JGC_AGE_TABLE, ON_DEFNEW | ON(G1), 0, { AGE_TABLE_ARGS } },
	{ SYMBOL_PROMOTION_FAILED, JGC_FAILURE, ON_DEFNEW | ON(PARALLEL), 0, { FAILURE_ARGS } },
	{ SYMBOL_EVACUATION_FAILED, JGC_FAILURE, ON(G1), 0, { FAILURE_ARGS } },
	{ SYMBOL_MODE_FAILURE, JGC_MODE_FAILURE, ON(CMS), 0 },
	{ SYMBOL_OUT_OF_MEMORY, JGC_OUT_OF_MEMORY, ON_ALL, 0, { { ARG(0, 8) } } },
	{ SYMBOL_G1_PAUSE_TYPE, JGC_PAUSE_TYPE, ON(G1), 0, { { 0 }, { ARG(1, 4) } } },
	{ SYMBOL_G1_REMARK, JGC_PHASE, ON(G1), 0, { { 0 }, { CONSTANT(JGC_PHASE_REMARK) } } },
	{ SYMBOL_G1_CLEANUP, JGC_PHASE, ON(G1), 0, { { 0 }, { CONSTANT(JGC_PHASE_CLEANUP) } } },
	{ SYMBOL_Z_STALL, JGC_STALL, ON(ZGC), 0, { STALL_ARGS(1) } },
	{ SYMBOL_X_STALL, JGC_STALL, ON(ZGC), 0, { STALL_ARGS(1) } },
	{ SYMBOL_Z_STALL_WITH_TIMER, JGC_STALL, ON(ZGC), 0, { STALL_ARGS(2) } },
	{ SYMBOL_SHENANDOAH_CYCLE,
	  JGC_GENERATION,
	  ON(SHENANDOAH),
	  0,
	  { { 0 }, { FIELD(2, 0, 8) } } },
};

static void add_usdt_site(void *context, const struct usdt_probe *probe)
{
	struct site_list *list = context;

	/* A probe with a semaphore would make the kernel write to the JVM. HotSpot's have none. */
	for (const struct usdt_site *row = usdt_sites; row < usdt_sites + COUNT(usdt_sites); row++)
		if (!strcmp(probe->name, row->name) && !strcmp(probe->provider, row->provider) &&
		    !probe->semaphore && row->collectors & 1U << list->jvm->identity.collector)
			sites_add_usdt(list, probe, row->kind, row->args);
}

/* A thread of Shenandoah's stalls for as long as its call of handle_alloc_failure lasts. */
static void add_shenandoah_stall_sites(struct site_list *list)
{
	bool may_not_wait = list->jvm->symbols.addresses[SYMBOL_SHENANDOAH_MAY_STALL];
	enum symbol stall = may_not_wait ? SYMBOL_SHENANDOAH_MAY_STALL : SYMBOL_SHENANDOAH_STALL;

	if (sites_add_returns(list, SYMBOL_SHENANDOAH_ALLOCATE, stall, JGC_STALL_END))
		sites_add_function(list, stall, JGC_STALL_BEGIN,
				   may_not_wait ? SITE_ARGS([1] = { ARG(2, 1) }) : SITE_ARGS(0));
	else
		sites_add_function(list, stall, JGC_STALL, SITE_ARGS(0));
}

static void add_symbol_sites(struct site_list *list, bool has_usdt, int stats_offset)
{
	const struct jvm *jvm = list->jvm;

	for (size_t i = 0; i < COUNT(symbol_sites); i++) {
		struct symbol_site row = symbol_sites[i];

		if (row.kind == JGC_MANAGER_END)
			row.args[0] = (struct site_argument){ FIELD(0, stats_offset, WORD) };
		if ((row.beside_usdt | (has_usdt ? 0 : row.alone)) & 1U << jvm->identity.collector)
			sites_add_function(list, row.symbol, row.kind, row.args);
	}
	if (traits_of(&jvm->identity)->can_degenerate)
		add_shenandoah_stall_sites(list);
	/* From JDK 22, objects that stay in a pinned region are reported as failures too. */
	if (traits_of(&jvm->identity)->shares_regions &&
	    known(flags_number(&jvm->flags, "G1NumCollectionsKeepPinned")))
		sites_add_function(list, SYMBOL_G1_PAUSE_END, JGC_PAUSE_END,
				   SITE_ARGS([1] = { ARG(2, 1) }));
}

/* ZGC and Shenandoah free memory just after a pause, so their heaps are fullest at one. */
static void read_use_at_safepoints(struct site_list *list)
{
	const struct heap_ops *ops = heap_ops_of(list->jvm);
	uint64_t parts[JGC_ARGS - 1];
	int count = ops->locate_used ? ops->locate_used(list->jvm, parts, COUNT(parts)) : 0;

	for (struct jgc_site *site = list->sites; site < list->sites + list->count; site++)
		if (site->kind == JGC_SAFEPOINT_BEGIN && count <= (int)COUNT(parts))
			for (int i = 0; i < count; i++)
				site->args[1 + i] = heap_fetch_at(parts[i], WORD);
}

static void add_fatal_error_site(struct site_list *list)
{
	const uint64_t *at = list->jvm->symbols.addresses;
	uint64_t fd_at = at[SYMBOL_ERROR_FILE_FD] ?: at[SYMBOL_ERROR_STREAM] + FD_STREAM_FD_OFFSET;
	struct jgc_site *site =
		sites_add_function(list, SYMBOL_ERROR_REPORT, JGC_FATAL_ERROR, SITE_ARGS(0));

	if (!site)
		return;
	site->args[0] = (struct jgc_fetch){ at[SYMBOL_ERROR_BUFFER], 0, JGC_FROM_CONSTANT, WORD };
	site->args[1] = (struct jgc_fetch){ fd_at, 0, JGC_FROM_ADDRESS, 4 };
}

/* JVM_StartThread frees a JavaThread that got no OSThread, and throws an OutOfMemoryError. */
static void add_thread_failure_site(struct site_list *list)
{
	int64_t offset = vmstructs_find(&list->jvm->vmstructs, OS_THREAD);

	if (offset > 0 && offset <= INT32_MAX)
		sites_add_function(list, SYMBOL_THREAD_FREED, JGC_THREAD_FAILED,
				   SITE_ARGS([1] = { FIELD(0, (int)offset, WORD) }));
}

/*
 * From JDK 9, only the retries of a direct buffer's allocation ask whether references are pending.
 * On JDK 8 they begin with System.gc(). Returns whether it added the JGC_EXCEPTION site, last.
 */
static bool add_direct_buffer_sites(struct site_list *list)
{
	const struct jvm *jvm = list->jvm;
	struct objects objects;

	if (!jvm->symbols.addresses[SYMBOL_VM_CLASSES] || !objects_init(&objects, jvm, NULL, 0))
		return false;

	int high_bits = objects.narrow_classes && !objects.compact ? 32 : 0;
	const struct site_argument exception[JGC_ARGS] = {
		[1] = { FIELD(1, 0, WORD) },
		{ CONSTANT(objects.compact ? 0 : WORD) },
		{ CONSTANT(high_bits) },
		{ CONSTANT(objects.compact ? COMPACT_CLASS_SHIFT : high_bits) },
	};

	sites_add_function(list,
			   jvm->symbols.addresses[SYMBOL_PENDING_REFERENCES]
				   ? SYMBOL_PENDING_REFERENCES
				   : SYMBOL_SYSTEM_GC,
			   JGC_DIRECT_RETRY, SITE_ARGS(0));
	return sites_add_function(list, SYMBOL_FILL_IN_STACK_TRACE, JGC_EXCEPTION, exception);
}

static void describe_heap(struct jgc_gc_config *config, const struct jvm *jvm,
			  const struct memory_managers *managers)
{
	const struct collector_names *names = jvm->names;
	struct heap_layout layout;

	heap_layout_locate(&layout, jvm);
	memcpy(config->values, layout.values, sizeof(config->values));
	config->ages_at = layout.ages_at;
	config->cause_at = layout.cause_at;
	config->average_at = layout.average_at;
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

static bool has_kinds(const struct site_list *list, unsigned int kinds)
{
	return (list->kinds & kinds) == kinds;
}

static int64_t unprobed_events(const struct site_list *list)
{
	return (has_kinds(list, 1U << JGC_FAILURE) ? 0 : EVENT_BIT(EVENT_FAILURE)) |
	       (has_kinds(list, 1U << JGC_OUT_OF_MEMORY) ? 0 : EVENT_BIT(EVENT_OUT_OF_MEMORY)) |
	       (list->kinds & (1U << JGC_STALL | 1U << JGC_STALL_BEGIN) ? 0
									: EVENT_BIT(EVENT_STALL)) |
	       (has_kinds(list, 1U << JGC_SAFEPOINT_BEGIN) ? 0 : EVENT_BIT(EVENT_SAFEPOINT));
}

int gc_sites_find(struct gc_sites *sites, const struct jvm *jvm, enum source_kind source_kind,
		  struct fault *fault)
{
	struct site_list *list = &sites->list;
	struct memory_managers managers = { 0 };
	int pid = jvm->process.pid;

	if (jvm->depth < DEPTH_SYMBOLS)
		return fail(fault, EPERM, NO_MEMORY_ACCESS, pid);

	bool has_managers = memory_managers_find(&managers, jvm);

	*sites = (struct gc_sites){ .list = { jvm, sites->config.sites } };
	if (source_kind != SOURCE_UPROBE)
		usdt_each_probe(&jvm->library.image, add_usdt_site, list);
	if (!has_kinds(list, 1U << JGC_POOL_BEGIN | 1U << JGC_POOL_END)) {
		if (source_kind == SOURCE_USDT)
			return fail(
				fault, ENOTSUP,
				"the libjvm.so of JVM %d has no USDT probes: leave out --source",
				pid);
		sites->origin = ORIGIN_UPROBE;
		list->count = 0;
		list->kinds = 0;
	}
	if (!has_managers && !jvm->symbols.stripped && sites->origin == ORIGIN_UPROBE)
		return fail(fault, EAGAIN, "cannot find the memory managers of JVM %d (JDK %s)",
			    pid, jvm->identity.version);
	add_symbol_sites(list, sites->origin != ORIGIN_UPROBE, (int)managers.stats_offset);
	read_use_at_safepoints(list);
	add_fatal_error_site(list);
	add_thread_failure_site(list);
	sites->has_exception_site = add_direct_buffer_sites(list);
	if (sites->origin == ORIGIN_UPROBE &&
	    !has_kinds(list,
		       1U << JGC_MANAGER_BEGIN | 1U << JGC_MANAGER_END | 1U << JGC_STATS_READY))
		return fail(fault, ENOTSUP,
			    "the libjvm.so of JVM %d has %s symbols to probe: use a JDK build that "
			    "is not stripped",
			    pid, source_kind == SOURCE_UPROBE ? "no" : "neither USDT probes nor");
	if (list->overflowed)
		return fail(fault, E2BIG, "the libjvm.so of JVM %d has over %d probe sites", pid,
			    JGC_SITES);
	sites->unprobed = unprobed_events(list);
	describe_heap(&sites->config, jvm, &managers);
	/* Without it, a stall has no thread id. */
	program_pid_namespace(jvm, &sites->config.pid_namespace);
	return 0;
}
