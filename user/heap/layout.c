// SPDX-License-Identifier: MIT
#include "user/heap/layout.h"

#include "user/heap/heap_ops.h"

const struct heap_ops *heap_ops_of(const struct jvm *jvm)
{
	static const struct heap_ops none;
	static const struct heap_ops *const table[COLLECTORS] = {
		[COLLECTOR_UNKNOWN] = &none,
		[COLLECTOR_SERIAL] = &serial_heap_ops,
		[COLLECTOR_CMS] = &serial_heap_ops,
		[COLLECTOR_PARALLEL] = &parallel_heap_ops,
		[COLLECTOR_G1] = &g1_heap_ops,
		[COLLECTOR_ZGC] = &zgc_heap_ops,
		[COLLECTOR_SHENANDOAH] = &shenandoah_heap_ops,
		[COLLECTOR_EPSILON] = &epsilon_heap_ops,
	};

	return table[jvm->identity.collector];
}

struct jgc_fetch heap_fetch_at(uint64_t address, int size)
{
	return (struct jgc_fetch){
		.from = address ? JGC_FROM_ADDRESS : JGC_FROM_NOWHERE,
		.base = address,
		.size = size,
	};
}

struct jgc_fetch heap_fetch_behind(const struct vmstructs *vmstructs, uint64_t pointer,
				   const char *field)
{
	int64_t offset = vmstructs_find(vmstructs, field);

	return (struct jgc_fetch){
		.from = pointer && known(offset) ? JGC_FROM_POINTER : JGC_FROM_NOWHERE,
		.base = pointer,
		.offset = (int32_t)offset,
		.size = WORD,
	};
}

uint64_t heap_layout_collections_at(const struct vmstructs *vmstructs)
{
	return vmstructs_member(vmstructs, vmstructs_heap(vmstructs),
				"CollectedHeap::_total_collections");
}

/* It is not exported, but has always followed the count of all collections. */
uint64_t heap_layout_full_collections_at(const struct vmstructs *vmstructs)
{
	return heap_layout_collections_at(vmstructs) + 4;
}

void heap_layout_locate(struct heap_layout *layout, const struct jvm *jvm)
{
	const struct vmstructs *vmstructs = &jvm->vmstructs;
	const struct heap_ops *ops = heap_ops_of(jvm);

	*layout = (struct heap_layout){
		.cause_at = perfdata_address(&jvm->perfdata, "sun.gc.cause"),
	};
	layout->values[JGC_COLLECTIONS] = heap_fetch_at(heap_layout_collections_at(vmstructs), 4);
	layout->values[JGC_FULL_COLLECTIONS] =
		heap_fetch_at(heap_layout_full_collections_at(vmstructs), 4);
	if (traits_of(&jvm->identity)->copies_young)
		layout->values[JGC_THRESHOLD] = heap_fetch_at(
			perfdata_address(&jvm->perfdata, "sun.gc.policy.tenuringThreshold"), WORD);
	if (ops->locate)
		ops->locate(layout, jvm);
}

struct heap_spaces heap_layout_spaces(const struct jvm *jvm)
{
	const struct heap_ops *ops = heap_ops_of(jvm);

	return ops->spaces ? ops->spaces(jvm) : (struct heap_spaces){ 0 };
}

struct extent heap_layout_extent(const struct jvm *jvm, uint64_t space)
{
	const char *const *fields = heap_ops_of(jvm)->space_fields;
	uint64_t words[3] = { 0 };

	for (int i = 0; fields && i < 3; i++)
		words[i] = vmstructs_member(&jvm->vmstructs, space, fields[i]);
	memory_gather(jvm->memory, words, 0, WORD, words, 3);
	return (struct extent){ words[0], words[1], words[2] };
}

void heap_layout_measure(const struct jvm *jvm, uint64_t space, int64_t *used, int64_t *capacity)
{
	struct extent extent = heap_layout_extent(jvm, space);

	if (extent.bottom && extent.bottom <= extent.top && extent.top <= extent.end) {
		*used = plausible(extent.top - extent.bottom);
		*capacity = plausible(extent.end - extent.bottom);
	}
}

int64_t heap_layout_collections(const struct jvm *jvm)
{
	return memory_number(jvm->memory, heap_layout_collections_at(&jvm->vmstructs), 4);
}

int64_t heap_layout_full_collections(const struct jvm *jvm)
{
	return memory_number(jvm->memory, heap_layout_full_collections_at(&jvm->vmstructs), 4);
}

uint64_t heap_layout_is_collecting_at(const struct vmstructs *vmstructs)
{
	return vmstructs_member(vmstructs, vmstructs_heap(vmstructs),
				"CollectedHeap::_is_stw_gc_active|CollectedHeap::_is_gc_active");
}

bool heap_layout_is_collecting(const struct jvm *jvm)
{
	return memory_number(jvm->memory, heap_layout_is_collecting_at(&jvm->vmstructs), 1);
}

static struct extent read_mem_region(const struct vmstructs *vmstructs, uint64_t region)
{
	uint64_t start = vmstructs_follow(vmstructs, region, "MemRegion::_start");
	uint64_t words = vmstructs_follow(vmstructs, region, "MemRegion::_word_size");

	return (struct extent){ start, start, start + words * WORD };
}

struct extent heap_layout_range(const struct jvm *jvm)
{
	const struct vmstructs *vmstructs = &jvm->vmstructs;

	return read_mem_region(vmstructs, vmstructs_member(vmstructs, vmstructs_heap(vmstructs),
							   "CollectedHeap::_reserved"));
}

struct extent heap_layout_young_range(const struct jvm *jvm)
{
	return read_mem_region(&jvm->vmstructs, heap_layout_spaces(jvm).young_reserved);
}
