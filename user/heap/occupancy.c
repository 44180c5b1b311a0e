// SPDX-License-Identifier: MIT
#include "user/heap/occupancy.h"

#include <stdio.h>

#include "user/heap/layout.h"

#define MAX_Z_PARTITIONS 64
#define Z_PARTITION_STRIDE 4096
#define CONTEXT_USED_OFFSET 24
/* G1's counters add this to each capacity, so that jstat never divides by zero. */
#define G1_PADDING 8

static int64_t space_counter(const struct jvm *jvm, const char *space, const char *figure)
{
	char name[64];

	snprintf(name, sizeof(name), "sun.gc.generation.%s.%s", space, figure);

	int64_t bytes = perfdata_number(&jvm->counters, name);

	return jvm->facts.collector == COLLECTOR_G1 && *figure != 'u' &&
			       bytes % (4 * KB) == G1_PADDING
		       ? bytes - G1_PADDING
		       : bytes;
}

static void read_counters(struct spaces *spaces, const struct jvm *jvm, const char *figure,
			  const char *survivor)
{
	char name[48];

	snprintf(name, sizeof(name), "sun.gc.metaspace.%s", figure);
	*spaces = unknown_spaces;
	spaces->eden = space_counter(jvm, "0.space.0", figure);
	spaces->survivor = space_counter(jvm, survivor, figure);
	spaces->old = space_counter(jvm, "1.space.0", figure);
	/* These stay at zero until the first collection. */
	spaces->metaspace = perfdata_number(&jvm->counters, name) ?: UNKNOWN;
}

static void add_up(struct spaces *spaces, const struct jvm *jvm)
{
	bool modelled = traits_of(&jvm->facts)->copies_young;

	spaces->heap =
		known_sum(spaces->old, modelled ? spaces_young(spaces) : known_or(spaces->eden, 0));
}

/* Figures that were read a moment apart can cross. */
static void settle(struct occupancy *occupancy)
{
	const struct spaces *used = &occupancy->used;
	struct spaces *capacity = &occupancy->capacity;

	capacity->eden = known(capacity->eden) ? max64(capacity->eden, used->eden) : UNKNOWN;
	capacity->survivor =
		known(capacity->survivor) ? max64(capacity->survivor, used->survivor) : UNKNOWN;
	capacity->old = known(capacity->old) ? max64(capacity->old, used->old) : UNKNOWN;
	capacity->metaspace =
		known(capacity->metaspace) ? max64(capacity->metaspace, used->metaspace) : UNKNOWN;
	capacity->heap = known(capacity->heap) ? max64(capacity->heap, used->heap) : UNKNOWN;
}

void occupancy_from_counters(struct occupancy *occupancy, const struct jvm *jvm)
{
	const char *survivor =
		jvm->facts.collector == COLLECTOR_G1 || space_counter(jvm, "0.space.2", "used") > 0
			? "0.space.2"
			: "0.space.1";

	read_counters(&occupancy->used, jvm, "used", survivor);
	read_counters(&occupancy->capacity, jvm, "capacity", survivor);
	read_counters(&occupancy->max, jvm, "maxCapacity", survivor);
	add_up(&occupancy->used, jvm);
	add_up(&occupancy->capacity, jvm);
	occupancy->max.heap = jvm->facts.max_heap;
	occupancy->max.metaspace = flags_number(&jvm->flags, "MaxMetaspaceSize");
	/* G1's young generation has no limit of its own. */
	if (jvm->facts.collector == COLLECTOR_G1)
		occupancy->max.eden = occupancy->max.survivor = UNKNOWN;
	settle(occupancy);
}

static int64_t read_word(const struct jvm *jvm, uint64_t object, const char *field)
{
	return plausible(vmstructs_number(&jvm->vmstructs, object, field, WORD));
}

static void read_space(const struct jvm *jvm, uint64_t space, int64_t *used, int64_t *capacity)
{
	struct extent extent = heap_layout_extent(jvm, space);

	if (extent.bottom && extent.bottom <= extent.top && extent.top <= extent.end) {
		*used = plausible(extent.top - extent.bottom);
		*capacity = plausible(extent.end - extent.bottom);
	}
}

static void read_generations(struct occupancy *occupancy, const struct jvm *jvm)
{
	struct heap_spaces spaces = heap_layout_spaces(jvm);

	read_space(jvm, spaces.eden, &occupancy->used.eden, &occupancy->capacity.eden);
	read_space(jvm, spaces.from, &occupancy->used.survivor, &occupancy->capacity.survivor);
	read_space(jvm, spaces.old, &occupancy->used.old, &occupancy->capacity.old);
}

static void read_g1(struct occupancy *occupancy, const struct jvm *jvm)
{
	struct heap_layout layout = { 0 };
	int64_t *figures[] = { &occupancy->used.eden,	      &occupancy->used.survivor,
			       &occupancy->used.old,	      &occupancy->capacity.eden,
			       &occupancy->capacity.survivor, &occupancy->capacity.old };

	heap_layout_locate_g1(&layout, &jvm->vmstructs);
	for (size_t i = 0; i < COUNT(figures); i++)
		*figures[i] = plausible(
			memory_number(jvm->memory, layout.values[JGC_G1_USED + i].base, WORD));
	occupancy->max.old = jvm->facts.max_heap;
}

static void read_z(const struct jvm *jvm, uint64_t heap, int64_t *used, int64_t *capacity)
{
	const struct vmstructs *vmstructs = &jvm->vmstructs;
	bool is_x = !jvm->names->pools[JGC_EDEN] && known(vmstructs_find(vmstructs, "XHeap"));
	uint64_t allocator = vmstructs_member(
		vmstructs,
		vmstructs_member(vmstructs, heap,
				 is_x ? "XCollectedHeap::_heap" : "ZCollectedHeap::_heap"),
		is_x ? "XHeap::_page_allocator" : "ZHeap::_page_allocator");
	uint64_t partition = vmstructs_follow(vmstructs, allocator, "ZPageAllocator::_partitions");
	int64_t count = vmstructs_static_number(vmstructs, "ZNUMA::_count", 4);

	*used = read_word(jvm, allocator, is_x ? "XPageAllocator::_used" : "ZPageAllocator::_used");
	*capacity = read_word(jvm, allocator,
			      is_x ? "XPageAllocator::_capacity" : "ZPageAllocator::_capacity");
	for (int64_t i = 0; partition && i < min64(count, MAX_Z_PARTITIONS); i++) {
		add_known(used,
			  read_word(jvm, partition + i * Z_PARTITION_STRIDE, "ZPartition::_used"));
		add_known(capacity, read_word(jvm, partition + i * Z_PARTITION_STRIDE,
					      "ZPartition::_capacity"));
	}
}

/* These collectors' own figures are for the heap as a whole. */
static void read_whole(struct occupancy *occupancy, const struct jvm *jvm)
{
	const struct vmstructs *vmstructs = &jvm->vmstructs;
	uint64_t heap = vmstructs_heap(vmstructs);
	int64_t used = UNKNOWN;
	int64_t capacity = UNKNOWN;

	if (jvm->facts.collector == COLLECTOR_ZGC) {
		read_z(jvm, heap, &used, &capacity);
	} else if (jvm->facts.collector == COLLECTOR_SHENANDOAH) {
		uint64_t all =
			vmstructs_follow(vmstructs, heap, "ShenandoahHeap::_global_generation");

		used = read_word(jvm, all ? all : heap,
				 "ShenandoahGeneration::_used|ShenandoahHeap::_used");
		capacity = read_word(jvm, heap, "ShenandoahHeap::_committed");
	} else {
		read_space(jvm, vmstructs_follow(vmstructs, heap, "EpsilonHeap::_space"), &used,
			   &capacity);
	}
	occupancy->used.heap = known_or(used, occupancy->used.heap);
	occupancy->capacity.heap = known_or(capacity, occupancy->capacity.heap);
	if (!jvm->names->pools[JGC_EDEN]) {
		occupancy->used.old = occupancy->used.heap;
		occupancy->capacity.old = occupancy->capacity.heap;
		occupancy->max.old = occupancy->max.heap;
	} else if (jvm->facts.collector == COLLECTOR_SHENANDOAH) {
		/* With generations, its counters still give the whole heap as old. */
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
	occupancy_from_counters(occupancy, jvm);
	if (jvm->depth < DEPTH_TABLES)
		return;
	if (jvm->facts.collector == COLLECTOR_G1)
		read_g1(occupancy, jvm);
	else if (traits_of(&jvm->facts)->copies_young)
		read_generations(occupancy, jvm);
	add_up(&occupancy->used, jvm);
	add_up(&occupancy->capacity, jvm);
	if (!traits_of(&jvm->facts)->copies_young)
		read_whole(occupancy, jvm);
	occupancy->used.metaspace = known_or(read_metaspace(jvm), occupancy->used.metaspace);
	settle(occupancy);
}

int64_t occupancy_classes(const struct jvm *jvm)
{
	const struct perfdata *counters = &jvm->counters;
	const uint64_t *at = jvm->symbols.addresses;

	if (!counters->count)
		return plausible(memory_number(jvm->memory, at[SYMBOL_INSTANCE_CLASSES], WORD));
	return known_excess(
		known_sum(plausible(perfdata_number(counters, "java.cls.loadedClasses")),
			  plausible(perfdata_number(counters, "java.cls.sharedLoadedClasses"))),
		known_sum(plausible(perfdata_number(counters, "java.cls.unloadedClasses")),
			  plausible(perfdata_number(counters, "java.cls.sharedUnloadedClasses"))));
}

int64_t occupancy_ticks_ns(const struct perfdata *counters, int64_t ticks)
{
	int64_t frequency = perfdata_number(counters, "sun.os.hrt.frequency");

	return frequency > 0 && frequency <= SECOND ? known_product(ticks, SECOND / frequency)
						    : UNKNOWN;
}

int64_t occupancy_gc_ns(const struct jvm *jvm)
{
	const struct perfdata *counters = &jvm->counters;
	int64_t uptime_ns = jvm_stamp(jvm, OBSERVED_SAMPLE).uptime_ns;
	int64_t total_ns = UNKNOWN;

	/* Shenandoah's counters take in its concurrent work. */
	for (int i = 0; i < GC_COUNTERS && jvm->facts.collector != COLLECTOR_SHENANDOAH; i++) {
		struct gc_counter one = occupancy_tally(counters, i);

		add_known(&total_ns, one.total_ns);
		if (gc_counter_is_running(&one))
			add_known(&total_ns, known_excess(uptime_ns, one.entry_ns));
	}
	return total_ns;
}

struct gc_counter occupancy_tally(const struct perfdata *counters, int index)
{
#define NAMES(n)                                                                                   \
	"sun.gc.collector." #n ".invocations", "sun.gc.collector." #n ".time",                     \
		"sun.gc.collector." #n ".lastEntryTime", "sun.gc.collector." #n ".lastExitTime"
	static const char *const names[GC_COUNTERS][4] = { { NAMES(0) },
							   { NAMES(1) },
							   { NAMES(2) } };
#undef NAMES
	int64_t tick_ns = occupancy_ticks_ns(counters, 1);

	return (struct gc_counter){
		plausible(perfdata_number(counters, names[index][0])),
		known_product(perfdata_number(counters, names[index][1]), tick_ns),
		known_product(perfdata_number(counters, names[index][2]), tick_ns),
		known_product(perfdata_number(counters, names[index][3]), tick_ns),
	};
}
