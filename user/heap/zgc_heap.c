// SPDX-License-Identifier: MIT
#include "user/heap/zgc_heap.h"

#include <pthread.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>

#define MOST_OFFSET_BITS 45
#define MOST_HEAP_WORDS 8192
#define MOST_THREAD_WORDS 1024
#define MOST_FORWARDING_WORDS 32
#define MOST_PROBES 4096
#define MEDIUM_SHIFT 12 /* in JDK 11 */

/* vmStructs leaves out what follows, so each use of it is checked. A ZGeneration starts with: */
struct remote_generation {
	uint64_t vtable;
	uint8_t id;
	uint64_t page_allocator;
	uint64_t page_table;
	uint64_t granules;
	uint64_t forwarding_table;
};

/* From a generation's ZRelocationSet to its phase, which its sequence number follows. */
#define PHASE_OFFSET (13 * WORD + sizeof(pthread_mutex_t))

/* A ZPage starts with: */
struct remote_page {
	uint8_t type;
	uint8_t generation; /* in JDK 11, whether it is pinned */
	uint8_t age;
	uint32_t sequence;
};

struct remote_watermark {
	uint64_t vtable;
	uint32_t state; /* a colour, above a bit that says that every frame has it */
	uint64_t watermark;
	uint64_t next;
	uint64_t thread;
	uint64_t iterator;
	char lock[2 * WORD + sizeof(pthread_mutex_t) + sizeof(pthread_cond_t)];
	uint64_t kind_and_links[3];
	struct stack_colour older[ZGC_OLDER_COLOURS];
	int32_t newest_older;
};

/* JDK 21 to 23 have both collectors, and spell the non-generational one's names with X. */
struct names {
	const struct vmstructs *vmstructs;
	char letter;
};

/* Each '?' in the name stands for the collector's letter. */
static int64_t find(const struct names *names, const char *name)
{
	char spelled[96];

	snprintf(spelled, sizeof(spelled), "%s", name);
	for (char *at = spelled; (at = strchr(at, '?'));)
		*at = names->letter;
	return vmstructs_find(names->vmstructs, spelled);
}

static uint64_t member(const struct names *names, uint64_t object, const char *name)
{
	int64_t offset = find(names, name);

	return object && known(offset) ? object + offset : 0;
}

/* The address of a global variable, from the field of ZGlobalsForVMStructs that points to it. */
static uint64_t global(const struct names *names, const char *field)
{
	struct memory *memory = names->vmstructs->memory;
	uint64_t globals = known_or(find(names, "?GlobalsForVMStructs::_instance_p"), 0);
	char name[96];

	snprintf(name, sizeof(name), "?GlobalsForVMStructs::_?%s", field);
	return memory_pointer(memory, member(names, memory_pointer(memory, globals), name));
}

static bool find_pointers(struct zgc_heap *heap, const struct names *names)
{
	struct memory *memory = heap->jvm->memory;
	struct zgc_pointers *pointers = &heap->pointers;
	uint64_t mask = memory_pointer(memory, global(names, "AddressOffsetMask"));

	if (!mask) {
		/* JDK 11: between them, these hold the colours, which start above the offset. */
		uint64_t colours = memory_pointer(memory, global(names, "AddressGoodMask")) |
				   memory_pointer(memory, global(names, "AddressBadMask"));

		mask = (colours & -colours) - 1;
	}
	heap->good_colour_at = global(names, "PointerStoreGoodMask");
	pointers->is_generational = heap->good_colour_at;
	if (!pointers->is_generational)
		heap->good_colour_at = global(names, "AddressGoodMask");
	if (mask & (mask + 1) || mask >> MOST_OFFSET_BITS || !(mask >> ZGC_GRANULE_SHIFT))
		return false;
	pointers->offset_mask = mask;
	/* Of the three views, the remapped one is in use for all the time between cycles. */
	pointers->base = (mask + 1) << (pointers->is_generational ? 0 : 2);
	heap->granules = (mask + 1) >> ZGC_GRANULE_SHIFT;
	heap->generations = 1 + pointers->is_generational;
	return true;
}

/* A generation's ZRelocate and ZRelocationSet are neighbours, and both start by pointing to it. */
static uint64_t find_phase(const uint64_t *words, size_t count, uint64_t generation,
			   size_t relocate_words)
{
	for (size_t i = relocate_words; relocate_words && i < count; i++)
		if (words[i] == generation && words[i - relocate_words] == generation)
			return generation + i * WORD + PHASE_OFFSET;
	return 0;
}

/* The generations are members of the ZHeap, and each points to two others that are exported. */
static void find_generations(struct zgc_heap *heap, const struct names *names, uint64_t zheap)
{
	size_t count = min64(known_or(find(names, "ZHeap"), 0) / WORD, MOST_HEAP_WORDS);
	size_t relocate_words = known_or(find(names, "ZRelocate"), 0) / WORD;
	uint64_t page_allocator = member(names, zheap, "ZHeap::_page_allocator");
	uint64_t page_table = member(names, zheap, "ZHeap::_page_table");
	uint64_t *words = calloc(count + 1, WORD);
	struct remote_generation found;

	if (!words || !memory_read(heap->jvm->memory, zheap, words, count * WORD))
		count = 0;
	for (size_t i = 0; i + sizeof(found) / WORD <= count; i++) {
		memcpy(&found, words + i, sizeof(found));
		if (found.page_allocator != page_allocator || found.page_table != page_table ||
		    !found.granules || found.granules > heap->granules ||
		    found.id >= ZGC_GENERATIONS)
			continue;

		uint64_t phase = find_phase(words + i, count - i, zheap + i * WORD, relocate_words);

		/* From JDK 25 the tables end with the highest address that was reserved. */
		heap->granules = found.granules;
		heap->forwarding_tables[found.id] = found.forwarding_table;
		heap->phases_at[found.id] = phase;
		heap->sequences_at[found.id] = phase ? phase + sizeof(uint32_t) : 0;
	}
	free(words);
}

static void find_tables(struct zgc_heap *heap, const struct names *names)
{
	struct memory *memory = heap->jvm->memory;
	uint64_t collected = vmstructs_heap(names->vmstructs);
	uint64_t zheap = member(names, collected, "?CollectedHeap::_heap");
	uint64_t pages = member(names, zheap, "?Heap::_page_table|ZHeap::_pagetable");
	uint64_t forwardings = member(names, zheap, "?Heap::_forwarding_table");

	heap->page_table = memory_pointer(
		memory, member(names, pages,
			       "?GranuleMapForPageTable::_map|ZAddressRangeMapForPageTable::_map"));
	heap->pause_at = member(names, collected,
				"CollectedHeap::_is_stw_gc_active|CollectedHeap::_is_gc_active");
	heap->forwards_in_pages = known(find(names, "ZPage::_forwarding"));
	if (heap->pointers.is_generational) {
		find_generations(heap, names, zheap);
		return;
	}
	heap->phases_at[0] = global(names, "GlobalPhase");
	heap->sequences_at[0] = global(names, "GlobalSeqNum");
	heap->forwarding_tables[0] = memory_pointer(
		memory, member(names, forwardings, "?GranuleMapForForwarding::_map"));
	if (heap->forwards_in_pages) {
		heap->sequences_at[0] =
			member(names, collected, "CollectedHeap::_total_collections");
		heap->forwarding_tables[0] = heap->page_table;
	}
}

static bool find_offsets(struct zgc_heap *heap, const struct names *names)
{
	int64_t range = find(names, "?Page::_virtual");
	int64_t entries =
		find(names, heap->forwards_in_pages ? "ZPage::_forwarding" : "?Forwarding");
	int64_t uses =
		heap->forwards_in_pages ? entries - WORD : find(names, "?Forwarding::_ref_count");
	int64_t most_entries = heap->forwards_in_pages ? ZGC_PAGE_WORDS - 2 : MOST_FORWARDING_WORDS;

	heap->has_range_sizes = known(find(names, "?VirtualMemory::_size"));
	heap->page_range_offset = (int)range;
	heap->entries_offset = (int)entries;
	heap->use_count_offset = (int)uses;
	heap->small_shift = (int)memory_number(heap->jvm->memory,
					       global(names, "ObjectAlignmentSmallShift"), 4);
	return known(range) && range <= (ZGC_PAGE_WORDS - 3) * WORD && known(uses) &&
	       uses + 4 <= entries && entries >= 4 * WORD && entries <= most_entries * WORD &&
	       (heap->forwards_in_pages || (find(names, "?Forwarding::_virtual") == 0 &&
					    find(names, "?Forwarding::_entries") == 3 * WORD));
}

void zgc_heap_find(struct zgc_heap *heap, const struct jvm *jvm)
{
	bool is_x = !jvm_is_generational(jvm) && known(vmstructs_find(&jvm->vmstructs, "XHeap"));
	struct names names = { &jvm->vmstructs, is_x ? 'X' : 'Z' };

	*heap = (struct zgc_heap){ .jvm = jvm };
	if (!find_pointers(heap, &names)) {
		heap->missing = "the layout of its pointers";
		return;
	}
	find_tables(heap, &names);
	if (!heap->page_table || !heap->pause_at)
		heap->missing = "its page table";
	else if (!find_offsets(heap, &names))
		heap->missing = "the layout of its pages and forwarding tables";
	for (int i = 0; !heap->missing && i < heap->generations; i++)
		if (!heap->forwarding_tables[i])
			heap->missing = "its forwarding tables";
		else if (!heap->phases_at[i] || !heap->sequences_at[i])
			heap->missing = "the phase of its cycle";
}

bool zgc_heap_state(const struct zgc_heap *heap, struct memory *memory, struct zgc_state *state)
{
	uint8_t is_paused = 1;
	struct iovec local[2 + 2 * ZGC_GENERATIONS] = { { &is_paused, 1 },
							{ &state->good_colour, WORD } };
	struct iovec remote[COUNT(local)] = { { (void *)heap->pause_at, 1 },
					      { (void *)heap->good_colour_at, WORD } };
	size_t count = 2;

	*state = (struct zgc_state){ 0 };
	for (int i = 0; i < heap->generations; i++) {
		local[count] = (struct iovec){ &state->sequences[i], 4 };
		remote[count++] = (struct iovec){ (void *)heap->sequences_at[i], 4 };
		local[count] = (struct iovec){ &state->phases[i], 4 };
		remote[count++] = (struct iovec){ (void *)heap->phases_at[i], 4 };
	}
	memory_read_pieces(memory, local, remote, count);
	/* JDK 11 exports only its count of collections, which starts at 0. */
	state->sequences[0] += heap->forwards_in_pages;
	return local[count - 1].iov_len && (!is_paused || heap->jvm->core) &&
	       zgc_is_consistent(&heap->pointers, state);
}

static bool parse_range(const struct zgc_heap *heap, const uint64_t *range, uint64_t *start,
			uint64_t *end)
{
	*start = range[0];
	*end = range[1] + (heap->has_range_sizes ? range[0] : 0);
	return *start < *end && *end <= heap->granules << ZGC_GRANULE_SHIFT &&
	       !((*start | *end) % (1 << ZGC_GRANULE_SHIFT));
}

static uint32_t use_count(const struct zgc_heap *heap, const uint64_t *words)
{
	uint32_t count;

	memcpy(&count, (const char *)words + heap->use_count_offset, sizeof(count));
	return count;
}

bool zgc_heap_parse_page(const struct zgc_heap *heap, const uint64_t words[ZGC_PAGE_WORDS],
			 struct zgc_page *page)
{
	const uint64_t *range = words + heap->page_range_offset / WORD;
	struct remote_page head;

	memcpy(&head, words, sizeof(head));
	page->top = range[2];
	page->sequence = head.sequence;
	page->generation = heap->pointers.is_generational ? head.generation : 0;
	page->is_eden = !heap->pointers.is_generational || !head.age;
	/* JDK 11 leaves a relocated page in the table, without its memory. */
	return parse_range(heap, range, &page->start, &page->end) && page->top >= page->start &&
	       page->top <= page->end && page->generation < ZGC_GENERATIONS &&
	       (!heap->forwards_in_pages || use_count(heap, words));
}

/* JDK 11 sets the lowest bit for a page in the relocation set. */
uint64_t zgc_heap_page_address(uint64_t slot)
{
	return slot & ~1ULL;
}

uint64_t zgc_heap_forwarding_address(const struct zgc_heap *heap, uint64_t slot)
{
	return !heap->forwards_in_pages || slot & 1 ? zgc_heap_page_address(slot) : 0;
}

bool zgc_heap_read_forwarding(const struct zgc_heap *heap, struct memory *memory, uint64_t address,
			      struct zgc_forwarding *forwarding)
{
	uint64_t words[MOST_FORWARDING_WORDS];
	const uint64_t *range = words;
	struct remote_page page;

	if (!address ||
	    !memory_read(memory, address, words,
			 heap->entries_offset + (heap->forwards_in_pages ? 2 * WORD : 0)))
		return false;
	*forwarding = (struct zgc_forwarding){ .is_done = !use_count(heap, words) };
	if (heap->forwards_in_pages) {
		memcpy(&page, words, sizeof(page));
		range += heap->page_range_offset / WORD;
		forwarding->entries = words[heap->entries_offset / WORD];
		forwarding->slots = words[heap->entries_offset / WORD + 1];
		forwarding->shift = page.type ? MEDIUM_SHIFT : heap->small_shift;
		/* What is left in a pinned page stays there. */
		forwarding->is_done |= page.generation;
		forwarding->page_sequence = page.sequence;
	} else {
		forwarding->entries = address + heap->entries_offset;
		forwarding->shift = (int)(words[2] & 255);
		forwarding->slots = words[3];
	}
	return parse_range(heap, range, &forwarding->start, &forwarding->end) &&
	       forwarding->shift >= 3 && forwarding->shift <= ZGC_GRANULE_SHIFT &&
	       forwarding->slots && !(forwarding->slots & (forwarding->slots - 1)) &&
	       forwarding->slots <=
		       4 * ((forwarding->end - forwarding->start) >> forwarding->shift);
}

static uint64_t probe(const struct zgc_heap *heap, uint64_t address, uint64_t offset)
{
	struct memory *memory = heap->jvm->memory;
	struct zgc_forwarding forwarding;
	struct zgc_entry entry;
	uint64_t word;

	if (!zgc_heap_read_forwarding(heap, memory, address, &forwarding))
		return offset;

	uint32_t index = (uint32_t)((offset - forwarding.start) >> forwarding.shift);

	for (uint32_t i = 0; i < MOST_PROBES; i++) {
		uint64_t slot = (zgc_first_slot(index) + i) & (forwarding.slots - 1);

		if (!memory_read(memory, forwarding.entries + slot * WORD, &word, WORD) ||
		    !zgc_parse_entry(word, heap->forwards_in_pages, &entry))
			break;
		if (entry.from_index == index)
			return entry.to_offset & heap->pointers.offset_mask;
	}
	return offset;
}

uint64_t zgc_heap_forward(const struct zgc_heap *heap, uint64_t offset, uint64_t colour)
{
	uint64_t tables[ZGC_GENERATIONS] = { 0 };
	struct zgc_state state;

	if (heap->missing || offset >> ZGC_GRANULE_SHIFT >= heap->granules ||
	    (!heap->pointers.is_generational && colour & heap->pointers.base))
		return offset;
	memory_gather(heap->jvm->memory, heap->forwarding_tables,
		      (int64_t)(offset >> ZGC_GRANULE_SHIFT) * WORD, WORD, tables,
		      heap->generations);
	for (int i = 0; i < heap->generations; i++)
		tables[i] = zgc_heap_forwarding_address(heap, tables[i]);
	/* Most pages have no forwarding table, and then the colour does not matter. */
	if (!tables[ZGC_YOUNG] && !tables[ZGC_OLD])
		return offset;
	zgc_heap_state(heap, heap->jvm->memory, &state);

	unsigned int stale = zgc_stale_generations(&heap->pointers, &state, colour);

	for (int i = 0; i < heap->generations; i++)
		if (stale >> i & 1 && tables[i])
			return probe(heap, tables[i], offset);
	return offset;
}

static bool read_watermark(struct memory *memory, uint64_t address, uint64_t thread,
			   struct stack_colours *colours)
{
	struct remote_watermark found;

	if (!memory_read(memory, address, &found, sizeof(found)) || found.thread != thread ||
	    found.state >> 17 || !(found.state >> 13) || found.newest_older < 0 ||
	    found.newest_older >= ZGC_OLDER_COLOURS)
		return false;
	colours->newest = found.state >> 1;
	/* The iterator's second word is the sp of the last frame that it has processed. */
	colours->newest_end = found.state & 1 ? 0 : memory_pointer(memory, found.iterator + WORD);
	colours->older_count = found.newest_older + 1;
	memcpy(colours->older, found.older, sizeof(found.older));
	return true;
}

/* No field is exported for it, but it is among the objects that point back to the thread. */
bool zgc_heap_stack_colours(const struct zgc_heap *heap, uint64_t thread,
			    struct stack_colours *colours)
{
	struct memory *memory = heap->jvm->memory;
	int64_t first = known_or(vmstructs_find(&heap->jvm->vmstructs, "Thread"), 0);
	int64_t end = vmstructs_find(&heap->jvm->vmstructs, "JavaThread");
	size_t count = min64(known_or(known_excess(end, first), 0) / WORD, MOST_THREAD_WORDS);
	uint64_t words[MOST_THREAD_WORDS];
	uint64_t owners[MOST_THREAD_WORDS];

	if (!memory_read(memory, thread + first, words, count * WORD))
		return false;
	/* Following a word into the Java heap could touch a page that is not in use. */
	for (size_t i = 0; i < count; i++)
		if (words[i] % (2 * WORD) ||
		    (words[i] & ~heap->pointers.offset_mask) == heap->pointers.base)
			words[i] = 0;
	memory_gather(memory, words, offsetof(struct remote_watermark, thread), WORD, owners,
		      count);
	for (size_t i = 0; i < count; i++)
		if (owners[i] == thread && read_watermark(memory, words[i], thread, colours))
			return true;
	return false;
}
