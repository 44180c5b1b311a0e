// SPDX-License-Identifier: MIT
/* The heap operations of ZGC and Shenandoah, which count only the heap as a whole. */
#include "user/heap/heap_ops.h"

#define MAX_Z_PARTITIONS 64
#define Z_PARTITION_STRIDE 4096

#define Z_FIELD(name)                                                                              \
	((struct z_field){ "XPageAllocator::" name, "ZPageAllocator::" name, "ZPartition::" name })

/* One field by its names: in JDK 21 without generations, elsewhere, and from JDK 25. */
struct z_field {
	const char *x_allocator;
	const char *allocator;
	const char *partition;
};

static int locate_z_field(const struct jvm *jvm, struct z_field field, uint64_t *addresses,
			  int room)
{
	const struct vmstructs *vmstructs = &jvm->vmstructs;
	bool is_x = !jvm_is_generational(jvm) && known(vmstructs_find(vmstructs, "XHeap"));
	uint64_t allocator = vmstructs_member(
		vmstructs,
		vmstructs_member(vmstructs, vmstructs_heap(vmstructs),
				 is_x ? "XCollectedHeap::_heap" : "ZCollectedHeap::_heap"),
		is_x ? "XHeap::_page_allocator" : "ZHeap::_page_allocator");
	uint64_t partition = vmstructs_follow(vmstructs, allocator, "ZPageAllocator::_partitions");

	if (!partition) {
		*addresses = vmstructs_member(vmstructs, allocator,
					      is_x ? field.x_allocator : field.allocator);
		return 1;
	}

	int64_t count = min64(max64(vmstructs_static_number(vmstructs, "ZNUMA::_count", 4), 0),
			      MAX_Z_PARTITIONS);

	for (int64_t i = 0; i < min64(count, room); i++)
		addresses[i] = vmstructs_member(vmstructs, partition + i * Z_PARTITION_STRIDE,
						field.partition);
	return (int)count;
}

static int64_t read_word(const struct jvm *jvm, uint64_t address)
{
	return plausible(memory_number(jvm->vmstructs.memory, address, WORD));
}

static int64_t read_z_field(const struct jvm *jvm, struct z_field field)
{
	uint64_t addresses[MAX_Z_PARTITIONS];
	int count = locate_z_field(jvm, field, addresses, MAX_Z_PARTITIONS);
	int64_t sum = UNKNOWN;

	for (int i = 0; i < count; i++)
		add_known(&sum, read_word(jvm, addresses[i]));
	return sum;
}

static int locate_zgc_used(const struct jvm *jvm, uint64_t *addresses, int room)
{
	return locate_z_field(jvm, Z_FIELD("_used"), addresses, room);
}

static void read_zgc(const struct jvm *jvm, int64_t *used, int64_t *capacity)
{
	*used = read_z_field(jvm, Z_FIELD("_used"));
	*capacity = read_z_field(jvm, Z_FIELD("_capacity"));
}

static int locate_shenandoah_used(const struct jvm *jvm, uint64_t *addresses,
				  __attribute__((unused)) int room)
{
	uint64_t heap = vmstructs_heap(&jvm->vmstructs);
	uint64_t global =
		vmstructs_follow(&jvm->vmstructs, heap, "ShenandoahHeap::_global_generation");

	*addresses = vmstructs_member(&jvm->vmstructs, global ?: heap,
				      "ShenandoahGeneration::_used|ShenandoahHeap::_used");
	return 1;
}

static void read_shenandoah(const struct jvm *jvm, int64_t *used, int64_t *capacity)
{
	uint64_t used_at;

	locate_shenandoah_used(jvm, &used_at, 1);
	*used = read_word(jvm, used_at);
	*capacity =
		read_word(jvm, vmstructs_member(&jvm->vmstructs, vmstructs_heap(&jvm->vmstructs),
						"ShenandoahHeap::_committed"));
}

const struct heap_ops zgc_heap_ops = {
	.read_whole_heap = read_zgc,
	.locate_used = locate_zgc_used,
	.is_in_shared_memory = true,
};

const struct heap_ops shenandoah_heap_ops = {
	.read_whole_heap = read_shenandoah,
	.locate_used = locate_shenandoah_used,
	.counts_all_as_old = true,
	.times_concurrent_work = true,
};
