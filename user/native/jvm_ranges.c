// SPDX-License-Identifier: MIT
#include "user/native/jvm_ranges.h"

#include "user/heap/layout.h"
#include "user/hotspot/code_cache.h"

/* A node has 2 MB or more. */
#define MOST_NODES 32768
#define MOST_NODE_BYTES (8 * GB)
#define NODE_WORDS 6

bool jvm_ranges_heap(struct span_map *map, const struct jvm *jvm)
{
	struct extent range = heap_layout_range(jvm);

	span_map_claim(map, range.bottom, range.end);

	bool is_found = map->claims.count;

	span_map_assign(map, PART_HEAP);
	return is_found;
}

/*
 * A VirtualSpaceNode has its link and then a ReservedSpace: base and bytes. Between them, JDK 8 has
 * a MemRegion with the same base, and JDK 11 a flag.
 */
static struct address_range range_of_node(const struct span_map *map,
					  const uint64_t words[NODE_WORDS])
{
	for (int i = 1; i + 3 < NODE_WORDS; i++) {
		uint64_t bytes = words[i] == words[i + 2] ? words[i + 3] : words[i + 1];

		if (words[i] && (words[i] | bytes) % map->page_bytes == 0 &&
		    bytes <= MOST_NODE_BYTES)
			return (struct address_range){ words[i], words[i] + bytes };
	}
	return (struct address_range){ 0 };
}

/* vmStructs describes none of this. Returns whether the first node, at least, made sense. */
static bool claim_nodes(struct span_map *map, const struct jvm *jvm, enum symbol context_symbol,
			enum symbol list_symbol)
{
	struct memory *memory = jvm->memory;
	uint64_t context = memory_pointer(memory, jvm->symbols.addresses[context_symbol]);
	/* From JDK 16, a name precedes the list, and a vtable and a name its first node. */
	uint64_t link = context ? memory_pointer(memory, context + WORD) + 2 * WORD
				: memory_pointer(memory, jvm->symbols.addresses[list_symbol]);
	uint64_t words[NODE_WORDS] = { memory_pointer(memory, link) };
	int count = 0;

	for (; count < MOST_NODES && words[0]; count++) {
		if (!memory_read(memory, words[0], words, sizeof(words)))
			break;

		struct address_range node = range_of_node(map, words);

		if (node.start == node.end)
			break;
		span_map_claim(map, node.start, node.end);
	}
	return count;
}

bool jvm_ranges_metaspace(struct span_map *map, const struct jvm *jvm)
{
	if (!claim_nodes(map, jvm, SYMBOL_METASPACE_CONTEXT, SYMBOL_METASPACE_LIST))
		return false;
	/* Without compressed class pointers, there is none. */
	claim_nodes(map, jvm, SYMBOL_CLASS_SPACE_CONTEXT, SYMBOL_CLASS_SPACE_LIST);
	span_map_assign(map, PART_METASPACE);
	return true;
}

bool jvm_ranges_code(struct span_map *map, const struct jvm *jvm)
{
	struct code_cache code;

	code_cache_init(&code, &jvm->vmstructs);
	for (const struct code_heap *heap = code.heaps; heap < code.heaps + CODE_HEAPS; heap++) {
		span_map_claim(map, heap->low, heap->high);
		/* The segment map has a byte for each segment. */
		span_map_claim(map, heap->map,
			       heap->map + ((heap->high - heap->low) >> heap->shift));
	}
	span_map_assign(map, PART_CODE);
	return code.heaps[0].low;
}
