// SPDX-License-Identifier: MIT
#include "user/heap/occupancy.h"

#include <stdio.h>
#include <string.h>

#include "user/heap/heap_ops.h"

/* Of the count of used words in a MetaspaceContext, which vmStructs leaves out. */
#define CONTEXT_USED_OFFSET 24

static int64_t space_counter(const struct jvm *jvm, const char *space, const char *measure)
{
	char name[64];

	snprintf(name, sizeof(name), "sun.gc.generation.%s.%s", space, measure);

	int64_t bytes = perfdata_number(&jvm->perfdata, name);
	int64_t padding = heap_ops_of(jvm)->capacity_padding;

	return strcmp(measure, "used") != 0 && bytes % (4 * KB) == padding ? bytes - padding
									   : bytes;
}

static void read_counters(struct spaces *spaces, const struct jvm *jvm, const char *measure,
			  const char *survivor)
{
	char name[48];

	snprintf(name, sizeof(name), "sun.gc.metaspace.%s", measure);
	*spaces = unknown_spaces;
	spaces->eden = space_counter(jvm, "0.space.0", measure);
	spaces->survivor = space_counter(jvm, survivor, measure);
	spaces->old = space_counter(jvm, "1.space.0", measure);
	/* These stay at zero until the first collection. */
	spaces->metaspace = perfdata_number(&jvm->perfdata, name) ?: UNKNOWN;
}

static void sum_heap(struct spaces *spaces, const struct jvm *jvm)
{
	bool has_survivors = traits_of(&jvm->identity)->copies_young;

	spaces->heap = known_sum(spaces->old,
				 has_survivors ? spaces_young(spaces) : known_or(spaces->eden, 0));
}

static int64_t at_least(int64_t capacity, int64_t used)
{
	return known(capacity) ? max64(capacity, used) : UNKNOWN;
}

/* Used and capacity are read a moment apart, so used may be the larger. */
static void raise_capacities(struct occupancy *occupancy)
{
	const struct spaces *used = &occupancy->used;
	struct spaces *capacity = &occupancy->capacity;

	capacity->eden = at_least(capacity->eden, used->eden);
	capacity->survivor = at_least(capacity->survivor, used->survivor);
	capacity->old = at_least(capacity->old, used->old);
	capacity->metaspace = at_least(capacity->metaspace, used->metaspace);
	capacity->heap = at_least(capacity->heap, used->heap);
}

void occupancy_from_perfdata(struct occupancy *occupancy, const struct jvm *jvm)
{
	const char *survivor =
		heap_ops_of(jvm)->uses_only_s1 || space_counter(jvm, "0.space.2", "used") > 0
			? "0.space.2"
			: "0.space.1";

	read_counters(&occupancy->used, jvm, "used", survivor);
	read_counters(&occupancy->capacity, jvm, "capacity", survivor);
	read_counters(&occupancy->max, jvm, "maxCapacity", survivor);
	sum_heap(&occupancy->used, jvm);
	sum_heap(&occupancy->capacity, jvm);
	occupancy->max.heap = jvm->identity.max_heap;
	occupancy->max.metaspace = flags_number(&jvm->flags, "MaxMetaspaceSize");
	/* G1's young generation has no limit of its own. */
	if (traits_of(&jvm->identity)->shares_regions)
		occupancy->max.eden = occupancy->max.survivor = UNKNOWN;
	raise_capacities(occupancy);
}

static void read_whole_heap(struct occupancy *occupancy, const struct jvm *jvm,
			    const struct heap_ops *ops)
{
	int64_t used = UNKNOWN;
	int64_t capacity = UNKNOWN;

	ops->read_whole_heap(jvm, &used, &capacity);
	occupancy->used.heap = known_or(used, occupancy->used.heap);
	occupancy->capacity.heap = known_or(capacity, occupancy->capacity.heap);
	if (!jvm_is_generational(jvm)) {
		occupancy->used.old = occupancy->used.heap;
		occupancy->capacity.old = occupancy->capacity.heap;
		occupancy->max.old = occupancy->max.heap;
	} else if (ops->counts_all_as_old) {
		occupancy->used.old = occupancy->capacity.old = UNKNOWN;
	}
}

/* Words in use, for classes and for all else. */
static int64_t read_metaspace(const struct jvm *jvm)
{
	struct memory *memory = jvm->memory;
	const uint64_t *at = jvm->symbols.addresses;
	uint64_t counts[] = { at[SYMBOL_METASPACE_WORDS], at[SYMBOL_CLASS_SPACE_WORDS] };
	int64_t words = UNKNOWN;

	if (counts[0] && !counts[1])
		counts[1] = counts[0] + WORD;
	for (int i = 0; i < 2; i++) {
		uint64_t context = memory_pointer(memory, at[SYMBOL_METASPACE_CONTEXT + i]);

		if (!counts[i] && context)
			counts[i] = context + CONTEXT_USED_OFFSET;
		add_known(&words, memory_number(memory, counts[i], WORD));
	}
	return known_product(words, WORD);
}

void occupancy_read(struct occupancy *occupancy, const struct jvm *jvm)
{
	const struct heap_ops *ops = heap_ops_of(jvm);

	occupancy_from_perfdata(occupancy, jvm);
	if (jvm->depth == DEPTH_PERFDATA)
		return;
	if (ops->read_generations)
		ops->read_generations(occupancy, jvm);
	sum_heap(&occupancy->used, jvm);
	sum_heap(&occupancy->capacity, jvm);
	if (ops->read_whole_heap)
		read_whole_heap(occupancy, jvm, ops);
	occupancy->used.metaspace = known_or(read_metaspace(jvm), occupancy->used.metaspace);
	raise_capacities(occupancy);
}

int64_t occupancy_classes(const struct jvm *jvm)
{
	const struct perfdata *perfdata = &jvm->perfdata;
	const uint64_t *at = jvm->symbols.addresses;

	if (!perfdata->count)
		return plausible(memory_number(jvm->memory, at[SYMBOL_INSTANCE_CLASSES], WORD));
	return known_excess(
		known_sum(plausible(perfdata_number(perfdata, "java.cls.loadedClasses")),
			  plausible(perfdata_number(perfdata, "java.cls.sharedLoadedClasses"))),
		known_sum(plausible(perfdata_number(perfdata, "java.cls.unloadedClasses")),
			  plausible(perfdata_number(perfdata, "java.cls.sharedUnloadedClasses"))));
}

int64_t occupancy_gc_ns(const struct jvm *jvm)
{
	const struct perfdata *perfdata = &jvm->perfdata;
	int64_t uptime_ns = jvm_stamp(jvm, OBSERVED_SAMPLE).uptime_ns;
	int64_t total_ns = UNKNOWN;

	for (int i = 0; i < GC_COUNTERS && !heap_ops_of(jvm)->times_concurrent_work; i++) {
		struct gc_counter one = occupancy_gc_counter(perfdata, i);

		add_known(&total_ns, one.total_ns);
		if (gc_counter_is_running(&one))
			add_known(&total_ns, known_excess(uptime_ns, one.entry_ns));
	}
	return total_ns;
}

struct gc_counter occupancy_gc_counter(const struct perfdata *perfdata, int index)
{
#define NAMES(n)                                                                                   \
	"sun.gc.collector." #n ".invocations", "sun.gc.collector." #n ".time",                     \
		"sun.gc.collector." #n ".lastEntryTime", "sun.gc.collector." #n ".lastExitTime"
	static const char *const names[GC_COUNTERS][4] = { { NAMES(0) },
							   { NAMES(1) },
							   { NAMES(2) } };
#undef NAMES
	int64_t tick_ns = perfdata_ticks_ns(perfdata, 1);

	return (struct gc_counter){
		plausible(perfdata_number(perfdata, names[index][0])),
		known_product(perfdata_number(perfdata, names[index][1]), tick_ns),
		known_product(perfdata_number(perfdata, names[index][2]), tick_ns),
		known_product(perfdata_number(perfdata, names[index][3]), tick_ns),
	};
}
