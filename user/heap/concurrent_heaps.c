// SPDX-License-Identifier: MIT
/* The heap operations of ZGC and Shenandoah, which count only the heap as a whole. */
#include "user/heap/heap_ops.h"

#define MAX_Z_PARTITIONS 64
#define Z_PARTITION_STRIDE 4096

static int64_t read_word(const struct jvm *jvm, uint64_t object, const char *field)
{
	return plausible(vmstructs_number(&jvm->vmstructs, object, field, WORD));
}

static void read_zgc(const struct jvm *jvm, int64_t *used, int64_t *capacity)
{
	const struct vmstructs *vmstructs = &jvm->vmstructs;
	bool is_x = !jvm_is_generational(jvm) && known(vmstructs_find(vmstructs, "XHeap"));
	uint64_t allocator = vmstructs_member(
		vmstructs,
		vmstructs_member(vmstructs, vmstructs_heap(vmstructs),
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

static void read_shenandoah(const struct jvm *jvm, int64_t *used, int64_t *capacity)
{
	uint64_t heap = vmstructs_heap(&jvm->vmstructs);
	uint64_t global =
		vmstructs_follow(&jvm->vmstructs, heap, "ShenandoahHeap::_global_generation");

	*used = read_word(jvm, global ?: heap, "ShenandoahGeneration::_used|ShenandoahHeap::_used");
	*capacity = read_word(jvm, heap, "ShenandoahHeap::_committed");
}

const struct heap_ops zgc_heap_ops = { .read_whole_heap = read_zgc, .is_in_shared_memory = true };

const struct heap_ops shenandoah_heap_ops = {
	.read_whole_heap = read_shenandoah,
	.counts_all_as_old = true,
	.times_concurrent_work = true,
};
