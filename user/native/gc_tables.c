// SPDX-License-Identifier: MIT
#include "user/native/gc_tables.h"

#include "user/heap/layout.h"
#include "user/heap/zgc_heap.h"

#define MOST_READS 2048
#define MOST_HEAP_OBJECT_BYTES (256 * KB)
#define MOST_OBJECT_BYTES (2 * KB)
#define USUAL_OBJECT_BYTES 256
/* A mark bitmap has a bit for each word of the heap, or two. */
#define HEAP_PER_BITMAP 64
#define MOST_Z_GRANULES (1 << 23)
/* In JDK 11, nothing points to ZGC's mark stacks: they are at a fixed address above the heap. */
#define Z_11_MARK_STACKS (21ULL << 40)
#define Z_11_MARK_STACK_BYTES (1ULL << 40)

/* The collector's subclass of CollectedHeap, and how many pointers lead from it to a table. */
static const struct {
	const char *type;
	int depth;
} heap_objects[COLLECTORS] = {
	[COLLECTOR_SERIAL] = { "SerialHeap|GenCollectedHeap", 2 },
	[COLLECTOR_CMS] = { "CMSHeap|GenCollectedHeap", 2 },
	[COLLECTOR_PARALLEL] = { "ParallelScavengeHeap", 0 },
	[COLLECTOR_G1] = { "G1CollectedHeap", 1 },
	[COLLECTOR_ZGC] = { "ZCollectedHeap", 0 },
	[COLLECTOR_SHENANDOAH] = { "ShenandoahHeap", 1 },
};

struct search {
	struct gc_tables *tables;
	const struct span_map *map;
	struct memory *memory;
	const struct pagemap *pages;
	int reads;
};

/* A pointer that was found, between its neighbours in the object. */
struct table_pointer {
	uint64_t before;
	uint64_t start;
	uint64_t after;
};

static bool is_table_start(const struct span_map *map, uint64_t address)
{
	return address && address % map->page_bytes == 0 &&
	       span_map_is_unclaimed(map, address, address + 1);
}

static void add_pointer(struct gc_tables *tables, uint64_t address)
{
	for (size_t i = 0; i < tables->count; i++)
		if (tables->pointers[i] == address)
			return;
	if (tables->count < MOST_TABLE_POINTERS)
		tables->pointers[tables->count++] = address;
}

/* What lies behind an object may be anyone's, so trust the size that glibc stores before it. */
static int64_t guess_size(struct memory *memory, uint64_t object)
{
	int64_t chunk = memory_number(memory, object - WORD, WORD);

	return chunk >= 4 * WORD && chunk < MB && !(chunk & WORD)
		       ? min64(round_down(chunk, WORD) - WORD, MOST_OBJECT_BYTES)
		       : USUAL_OBJECT_BYTES;
}

/* Then it is left there, and the search is repeated with the next reading. */
static bool is_in_swap(const struct search *search, uint64_t address, size_t bytes)
{
	bool is_swapped = pagemap_has_swapped(search->pages, address, bytes);

	search->tables->is_searched &= !is_swapped;
	return is_swapped;
}

static void search_pointee(struct search *search, uint64_t object, int depth);

// NOLINTNEXTLINE(misc-no-recursion): at most three levels.
static void search_object(struct search *search, uint64_t object, int64_t bytes, int depth)
{
	uint64_t words[MOST_OBJECT_BYTES / WORD];

	for (int64_t done = 0; done < bytes && search->reads++ < MOST_READS;
	     done += MOST_OBJECT_BYTES) {
		int64_t count = min64(bytes - done, MOST_OBJECT_BYTES) / WORD;

		if (is_in_swap(search, object + done, count * WORD) ||
		    !memory_read(search->memory, object + done, words, count * WORD))
			return;
		for (int64_t i = 0; i < count; i++) {
			if (is_table_start(search->map, words[i]))
				add_pointer(search->tables, object + done + (i - 1) * WORD);
			else if (depth && words[i] - object >= (uint64_t)bytes)
				search_pointee(search, words[i], depth - 1);
		}
	}
}

// NOLINTNEXTLINE(misc-no-recursion)
static void search_pointee(struct search *search, uint64_t object, int depth)
{
	if (object % WORD == 0 && search->reads < MOST_READS &&
	    span_is_unclaimed_data(span_map_find(search->map, object)) &&
	    !is_in_swap(search, object - WORD, WORD))
		search_object(search, object, guess_size(search->memory, object), depth);
}

static uint64_t card_table(const struct vmstructs *vmstructs)
{
	uint64_t barriers = vmstructs_follow_static(vmstructs, "BarrierSet::_barrier_set");

	/* In JDK 8 the barrier set is the card table. */
	return barriers ? vmstructs_follow(vmstructs, barriers, "CardTableBarrierSet::_card_table")
			: vmstructs_follow(vmstructs, vmstructs_heap(vmstructs),
					   "CollectedHeap::_barrier_set");
}

static void search_collector(struct gc_tables *tables, const struct span_map *map,
			     const struct jvm *jvm, const struct pagemap *pages)
{
	const struct vmstructs *vmstructs = &jvm->vmstructs;
	const struct symbols *symbols = &jvm->symbols;
	enum collector collector = jvm->identity.collector;
	uint64_t heap = vmstructs_heap(vmstructs);
	struct search search = { tables, map, jvm->memory, pages };

	tables->is_searched = true;
	if (!heap_objects[collector].type)
		return;

	/* JDK 21 and 22 have ZGC twice, and call the one without generations X. */
	bool is_x = collector == COLLECTOR_ZGC && !jvm_is_generational(jvm);
	int64_t bytes = vmstructs_find(vmstructs, is_x ? "XCollectedHeap|ZCollectedHeap"
						       : heap_objects[collector].type);

	search_object(&search, heap,
		      min64(known_or(bytes, MOST_OBJECT_BYTES), MOST_HEAP_OBJECT_BYTES),
		      heap_objects[collector].depth);
	if (collector == COLLECTOR_PARALLEL) {
		search_pointee(&search,
			       vmstructs_follow_static(vmstructs, "ParallelScavengeHeap::_old_gen"),
			       1);
		for (enum symbol i = SYMBOL_PARALLEL_BITMAP; i <= SYMBOL_PARALLEL_SUMMARY; i++)
			search_object(&search, symbols->addresses[i],
				      min64(symbols->sizes[i], MOST_OBJECT_BYTES), 1);
	}
	if (collector == COLLECTOR_CMS) {
		search_pointee(&search, heap_layout_spaces(jvm).free_lists, 1);
		search_object(
			&search,
			vmstructs_follow_static(vmstructs, "ConcurrentMarkSweepThread::_collector"),
			min64(vmstructs_find(vmstructs, "CMSCollector"), MOST_HEAP_OBJECT_BYTES),
			0);
	}
	if (collector == COLLECTOR_G1) {
		/* In JDK 12 to 16, the region manager is an object of its own. */
		search_pointee(&search, vmstructs_follow(vmstructs, heap, "G1CollectedHeap::_hrm"),
			       1);
		search_object(&search, symbols->addresses[SYMBOL_G1_FROM_CARD_CACHE], WORD, 0);
	}
}

static void read_pointers(const struct gc_tables *tables, const struct jvm *jvm,
			  struct table_pointer *pointers)
{
	memory_gather(jvm->memory, tables->pointers, 0, sizeof(*pointers), &pointers->before,
		      tables->count);
}

/* Of the card table or a bitmap: whether a size is near the heap's, divided by so much. */
static bool is_share_of_heap(const struct jvm *jvm, uint64_t bytes, int64_t divisor)
{
	int64_t share = jvm->identity.max_heap / divisor;

	return (int64_t)bytes >= share / 2 && (int64_t)bytes <= 2 * share + 2 * MB;
}

/* A virtual space has both its bounds, and a MemRegion its start and its number of words. */
static uint64_t end_of(const struct table_pointer *pointer, const struct span_map *map,
		       const struct jvm *jvm)
{
	bool is_zgc = jvm->identity.collector == COLLECTOR_ZGC;
	uint64_t end = pointer->after;

	if (end < pointer->start && is_share_of_heap(jvm, end * WORD, HEAP_PER_BITMAP))
		end = pointer->start + end * WORD;
	/* ZGC also points to whole pages that it has from malloc. Its mark stacks are larger. */
	else if (is_zgc && end < pointer->start + MB)
		return 0;
	return end > pointer->start && end % map->page_bytes == 0 &&
			       span_map_is_unclaimed(map, pointer->start, end)
		       ? end
		       : 0;
}

static void claim_cards(struct span_map *map, const struct jvm *jvm)
{
	const struct vmstructs *vmstructs = &jvm->vmstructs;
	uint64_t table = card_table(vmstructs);
	uint64_t start = vmstructs_follow(vmstructs, table,
					  "CardTable::_byte_map|CardTableModRefBS::_byte_map");
	uint64_t bytes = vmstructs_follow(
		vmstructs, table, "CardTable::_byte_map_size|CardTableModRefBS::_byte_map_size");
	int64_t card_bytes = flags_number(&jvm->flags, "GCCardSizeInBytes");

	/* Not every collector's barrier set has one. */
	if (is_table_start(map, start) &&
	    is_share_of_heap(jvm, bytes, card_bytes > 0 ? card_bytes : 512))
		span_map_claim(map, start, start + bytes);
}

void gc_tables_assign(struct gc_tables *tables, struct span_map *map, const struct jvm *jvm,
		      const struct pagemap *pages)
{
	struct table_pointer pointers[MOST_TABLE_POINTERS];

	if (!tables->is_searched)
		search_collector(tables, map, jvm, pages);
	read_pointers(tables, jvm, pointers);
	for (size_t i = 0; i < tables->count; i++)
		if (is_table_start(map, pointers[i].start))
			span_map_claim(map, pointers[i].start, end_of(&pointers[i], map, jvm));
	claim_cards(map, jvm);
	if (jvm->identity.collector == COLLECTOR_ZGC && jvm->identity.jdk == 11)
		span_map_claim(map, Z_11_MARK_STACKS, Z_11_MARK_STACKS + Z_11_MARK_STACK_BYTES);
	span_map_assign(map, PART_GC);
}

/* A ZGranuleMap has its number of entries first: a power of two, for all of ZGC's address space. */
static bool is_granule_map(const struct table_pointer *pointer, const struct jvm *jvm)
{
	return jvm->identity.collector == COLLECTOR_ZGC &&
	       __builtin_popcountll(pointer->before) == 1 && pointer->before <= MOST_Z_GRANULES &&
	       (int64_t)pointer->before << ZGC_GRANULE_SHIFT >= jvm->identity.max_heap;
}

/* The end of a table, and the base of a thread's stack, point to whatever is mapped above. */
static bool is_upper_bound(const struct table_pointer *pointer, const struct span_map *map)
{
	const struct span *below = span_map_find(map, pointer->start - 1);
	const struct span *lower = span_map_find(map, pointer->before);

	if (below && below->part == PART_STACKS)
		return pointer->after && pointer->after % map->page_bytes == 0 &&
		       pointer->after < GB;
	return below && below->part == PART_GC && lower && lower->part == PART_GC;
}

void gc_tables_assign_unsized(const struct gc_tables *tables, struct span_map *map,
			      const struct jvm *jvm)
{
	struct table_pointer pointers[MOST_TABLE_POINTERS];

	read_pointers(tables, jvm, pointers);
	for (const struct table_pointer *at = pointers; at < pointers + tables->count; at++) {
		if (!is_table_start(map, at->start))
			continue;
		/* Its entries have a word at most. */
		if (is_granule_map(at, jvm))
			span_map_claim(map, at->start, at->start + at->before * WORD);
		else if (!is_upper_bound(at, map))
			span_map_claim(map, at->start, span_map_find(map, at->start)->end);
	}
	span_map_assign(map, PART_GC);
}
