// SPDX-License-Identifier: MIT
/*
 * The moves of ZGC. From the end of marking until its last page has been relocated, a generation
 * frees pages, unloads classes and moves objects. At all other times they stand still.
 */
#include <pthread.h>
#include <unistd.h>

#include "user/tracer/heap_moves.h"
#include "user/tracer/zgc_granules.h"
#include "user/tracer/zgc_views.h"

#define PAGE_BATCH 256
#define OPEN_TRIES 2000

/* How far a relocation has been seen to be done. */
struct progress {
	uint32_t cycle;
	uint64_t granule;
};

typedef ARRAY(struct zgc_page) zgc_pages;

struct zgc_moves {
	struct heap_moves moves;
	struct references *references;
	const struct zgc_heap *heap;
	struct zgc_granules granules;
	struct zgc_views views;

	pthread_mutex_t lock; /* of `progress` */
	struct progress progress[ZGC_GENERATIONS];

	struct zgc_forwardings forwardings;
	int64_t copied_cycles[ZGC_GENERATIONS];
	unsigned int renewed; /* a bit for each generation whose copy is newer than `previous` */
	zgc_pages pages;
	zgc_pages previous;
};

/* Whether a generation's forwarding tables are still those of that state. */
static bool keeps_tables(const struct zgc_heap *heap, struct memory *memory,
			 const struct zgc_state *then, int generation)
{
	struct zgc_state now;

	return zgc_heap_state(heap, memory, &now) && now.phases[generation] != ZGC_MARK_COMPLETE &&
	       zgc_relocations(&now, generation) == zgc_relocations(then, generation);
}

/* The JVM has no flag for it. Its pages are checked in turn, from the first that was not done. */
static bool has_relocated(struct zgc_moves *zgc, struct memory *memory,
			  const struct zgc_state *state, int generation)
{
	const struct zgc_heap *heap = zgc->heap;
	struct progress *progress = &zgc->progress[generation];
	uint32_t cycle = zgc_relocations(state, generation);
	uint64_t granule = progress->cycle == cycle ? progress->granule : 0;
	struct zgc_cursor cursor;
	struct zgc_forwarding forwarding;
	uint64_t slot;

	if (granule == heap->granules)
		return true;
	zgc_granules_start(&cursor, &zgc->granules, memory, heap->forwarding_tables[generation],
			   granule);
	while ((slot = zgc_granules_next(&cursor, &granule)))
		if (zgc_heap_read_forwarding(heap, memory, zgc_heap_forwarding_address(heap, slot),
					     &forwarding) &&
		    !forwarding.is_done && forwarding.page_sequence != state->sequences[generation])
			break;
	if (cursor.has_failed || !keeps_tables(heap, memory, state, generation))
		return false;
	*progress = (struct progress){ cycle, slot ? granule : heap->granules };
	return !slot;
}

static struct heap_epoch read_epoch(const struct heap_moves *moves, struct memory *memory)
{
	struct zgc_moves *zgc = (struct zgc_moves *)moves;
	struct heap_epoch epoch = { 0 };
	struct zgc_state state;

	/* In a core file, whatever has been relocated so far has its entry. */
	if (zgc->heap->jvm->core)
		return epoch;
	epoch.is_moving = !zgc_heap_state(zgc->heap, memory, &state);
	if (!state.good_colour)
		return (struct heap_epoch){ .moves = UNKNOWN, .is_moving = true };
	pthread_mutex_lock(&zgc->lock);
	for (int i = 0; i < zgc->heap->generations; i++) {
		epoch.moves += state.sequences[i] - (state.phases[i] == ZGC_MARK);
		epoch.is_moving =
			epoch.is_moving || state.phases[i] == ZGC_MARK_COMPLETE ||
			(state.phases[i] == ZGC_RELOCATE && !has_relocated(zgc, memory, &state, i));
	}
	pthread_mutex_unlock(&zgc->lock);
	return epoch;
}

static int copy_tables(struct zgc_moves *zgc, int generation)
{
	const struct zgc_heap *heap = zgc->heap;
	struct memory *memory = heap->jvm->memory;
	struct zgc_cursor cursor;
	struct zgc_forwarding forwarding;
	uint64_t granule;
	int error = 0;

	zgc_forwardings_clear(&zgc->forwardings, generation);
	zgc_granules_start(&cursor, &zgc->granules, memory, heap->forwarding_tables[generation], 0);
	for (uint64_t slot; !error && (slot = zgc_granules_next(&cursor, &granule));) {
		uint64_t address = zgc_heap_forwarding_address(heap, slot);

		if (!address)
			continue;
		error = zgc_heap_read_forwarding(heap, memory, address, &forwarding) &&
					forwarding.start == granule << ZGC_GRANULE_SHIFT
				? zgc_forwardings_add(&zgc->forwardings, heap, generation,
						      &forwarding)
				: -EPROTO;
	}
	return error ?: cursor.has_failed ? -EFAULT : 0;
}

/* -EAGAIN: the epoch has changed. */
static int update_forwardings(struct zgc_moves *zgc)
{
	const struct zgc_heap *heap = zgc->heap;
	struct zgc_state *state = &zgc->forwardings.state;
	struct memory *memory = heap->jvm->memory;

	if (!zgc_heap_state(heap, memory, state) && !heap->jvm->core)
		return -EAGAIN;
	for (int i = 0; i < heap->generations; i++) {
		if (zgc->copied_cycles[i] == zgc_relocations(state, i))
			continue;
		zgc->copied_cycles[i] = UNKNOWN;
		if (!heap->jvm->core && read_epoch(&zgc->moves, memory).is_moving)
			return -EAGAIN;

		int error = copy_tables(zgc, i);

		if (!heap->jvm->core && !keeps_tables(heap, memory, state, i))
			return -EAGAIN;
		if (error)
			return error;
		zgc->copied_cycles[i] = zgc_relocations(state, i);
		zgc->renewed |= 1U << i;
	}
	return 0;
}

/* Returns how many slots it took from the cursor, or a negative errno value. */
static int read_some_pages(struct zgc_moves *zgc, struct zgc_cursor *cursor)
{
	uint64_t addresses[PAGE_BATCH];
	uint64_t granules[PAGE_BATCH];
	uint64_t words[PAGE_BATCH * ZGC_PAGE_WORDS];
	zgc_pages *pages = &zgc->pages;
	int count = 0;

	for (uint64_t slot;
	     count < PAGE_BATCH && (slot = zgc_granules_next(cursor, &granules[count]));)
		addresses[count++] = zgc_heap_page_address(slot);
	memory_gather(cursor->memory, addresses, 0, ZGC_PAGE_WORDS * WORD, words, count);
	if (!ARRAY_RESERVE(pages, pages->count + count))
		return -ENOMEM;
	for (int i = 0; i < count; i++) {
		struct zgc_page *page = &pages->items[pages->count];

		/* It may have been freed since its slot was read. */
		if (zgc_heap_parse_page(zgc->heap, &words[i * ZGC_PAGE_WORDS], page) &&
		    page->start == granules[i] << ZGC_GRANULE_SHIFT &&
		    (!pages->count || page[-1].end <= page->start))
			pages->count++;
	}
	return cursor->has_failed ? -EFAULT : count;
}

static int read_pages(struct zgc_moves *zgc)
{
	struct zgc_cursor cursor;
	int count;

	zgc->pages.count = 0;
	zgc_granules_start(&cursor, &zgc->granules, zgc->heap->jvm->memory, zgc->heap->page_table,
			   0);
	while ((count = read_some_pages(zgc, &cursor)) > 0)
		continue;
	return count;
}

static bool is_young(const struct zgc_moves *zgc, const struct zgc_page *page)
{
	return zgc->heap->pointers.is_generational && page->generation == ZGC_YOUNG;
}

/* A page that is reused, or compacted in place, gets the sequence number of a later cycle. */
static bool is_same_page(const struct zgc_page *then, const struct zgc_page *now)
{
	return then->start == now->start && then->end == now->end && then->top <= now->top &&
	       then->generation == now->generation && then->sequence == now->sequence;
}

static bool add_vacated(const struct zgc_moves *zgc, struct heap_ranges *ranges)
{
	const struct zgc_page *now = zgc->pages.items;
	uint64_t base = zgc->heap->pointers.base;
	size_t at = 0;

	for (size_t i = 0; i < zgc->previous.count; i++) {
		const struct zgc_page *then = &zgc->previous.items[i];

		while (at < zgc->pages.count && now[at].start < then->start)
			at++;

		/* A page stays in the page table for a moment after its relocation. */
		bool is_kept =
			at < zgc->pages.count && is_same_page(then, &now[at]) &&
			!(zgc->renewed >> then->generation & 1 &&
			  zgc_forwardings_cover(&zgc->forwardings, then->generation, then->start));

		if (!is_kept && !is_young(zgc, then) &&
		    !heap_ranges_add(&ranges->vacated, base + then->start, base + then->end))
			return false;
	}
	return true;
}

static bool add_page(const struct zgc_moves *zgc, const struct zgc_page *page,
		     struct heap_ranges *ranges)
{
	const struct zgc_state *state = &zgc->forwardings.state;
	uint64_t base = zgc->heap->pointers.base;
	/* Each mark start retires the pages in which threads allocate. */
	bool is_settled = !page->is_eden || page->sequence != state->sequences[page->generation];

	ranges->used_bytes += (int64_t)(page->top - page->start);
	return heap_ranges_add(&ranges->used, base + page->start, base + page->top) &&
	       (!is_settled ||
		heap_ranges_add(&ranges->settled, base + page->start, base + page->top)) &&
	       (!is_young(zgc, page) ||
		heap_ranges_add(&ranges->young, base + page->start, base + page->end));
}

static int read_ranges(struct heap_moves *moves, struct heap_ranges *ranges)
{
	struct zgc_moves *zgc = (struct zgc_moves *)moves;
	int error = update_forwardings(zgc) ?: read_pages(zgc);

	if (error)
		return error;
	for (size_t i = 0; i < zgc->pages.count; i++)
		if (!add_page(zgc, &zgc->pages.items[i], ranges))
			return -ENOMEM;
	if (!add_vacated(zgc, ranges))
		return -ENOMEM;
	for (size_t i = 0; zgc->moves.view && i < ranges->vacated.count; i++)
		zgc_views_forget(&zgc->views, &ranges->vacated.items[i]);

	zgc_pages spare = zgc->previous;

	zgc->previous = zgc->pages;
	zgc->pages = spare;
	zgc->renewed = 0;
	zgc->references->forwardings = &zgc->forwardings;
	return 0;
}

static uint64_t view(const struct heap_moves *moves, uint64_t address)
{
	return zgc_views_choose(&((const struct zgc_moves *)moves)->views, address);
}

static void close_moves(struct heap_moves *moves)
{
	struct zgc_moves *zgc = (struct zgc_moves *)moves;

	zgc->references->forwardings = NULL;
	for (int i = 0; i < ZGC_GENERATIONS; i++)
		zgc_forwardings_clear(&zgc->forwardings, i);
	zgc_views_close(&zgc->views);
	zgc_granules_close(&zgc->granules);
	free(zgc->pages.items);
	free(zgc->previous.items);
	free(zgc);
}

/* What was taken for the phases and sequence numbers must explain the good colour. */
static bool has_consistent_state(const struct zgc_heap *heap)
{
	struct zgc_state state;

	for (int i = 0; i < OPEN_TRIES; i++) {
		zgc_heap_state(heap, heap->jvm->memory, &state);
		if (zgc_is_consistent(&heap->pointers, &state))
			return true;
		if (heap->jvm->core)
			break;
		usleep(1000);
	}
	return false;
}

int zgc_moves_open(struct heap_moves **moves, struct references *references, struct fault *fault)
{
	const struct zgc_heap *heap = &references->zgc;
	const struct jvm *jvm = references->objects.jvm;

	if (heap->missing || !has_consistent_state(heap))
		return fail(
			fault, ENOTSUP,
			"JVM %s (JDK %s) uses ZGC, and jgctop cannot find %s: give it a heap dump "
			"from `jcmd PID GC.heap_dump FILE` instead",
			jvm->name, jvm->identity.version,
			heap->missing ?: "a phase of its cycle that fits its pointers' colour");

	struct zgc_moves *zgc = malloc(sizeof(*zgc));

	if (!zgc)
		return fail(fault, ENOMEM, "out of memory");
	*zgc = (struct zgc_moves){
		.moves = { .epoch = read_epoch, .read_ranges = read_ranges, .close = close_moves },
		.references = references,
		.heap = heap,
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.copied_cycles = { UNKNOWN, UNKNOWN },
	};
	zgc_granules_open(&zgc->granules, heap);
	if (!heap->pointers.is_generational && zgc->granules.has_pagemap &&
	    zgc_views_open(&zgc->views, heap, &zgc->granules.pages))
		zgc->moves.view = view;
	*moves = &zgc->moves;
	return 0;
}
