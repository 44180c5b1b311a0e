// SPDX-License-Identifier: MIT
#include "user/tracer/young_marker.h"

#include <string.h>

#include "user/tracer/address_map.h"
#include "user/util/system.h"

#define SLICE_ELEMENTS 8192
/* In objects. Reading the CPU clock is a system call. */
#define WORK_BETWEEN_CLOCKS 4096
#define PAGE_WORK 32
#define MOST_FAN_OUT 512
#define MOST_PENDING (1 << 21)
#define SHORT_QUEUE_PAGES 16
#define LEAST_LINKS 8
#define LONG_QUEUE_PAGES 256

void young_marker_free(struct young_marker *marker)
{
	free(marker->pending.items);
	free(marker->queue.items);
	free(marker->round.items);
}

static bool is_past(int64_t time_ns)
{
	return clock_ns(CLOCK_THREAD_CPUTIME_ID) >= time_ns;
}

static int spend(struct young_marker *marker, int64_t work)
{
	marker->work += work;
	if (marker->work < WORK_BETWEEN_CLOCKS)
		return 0;
	marker->work = 0;
	if (!heap_access_holds(marker->pages->access))
		return -EAGAIN;
	return is_past(marker->deadline_ns) ? -ETIME : 0;
}

static uint32_t *fan_out_of(struct young_marker *marker, uint64_t source)
{
	return &marker->fan_outs[address_hash(source) % YOUNG_SOURCES];
}

static int make_pending(struct young_marker *marker, struct young_page *page, uint64_t place)
{
	uint32_t number = marker->first_free;

	if (number)
		marker->first_free = marker->pending.items[number - 1].next;
	else if (marker->pending.count == MOST_PENDING)
		return -ETIME;
	else if (ARRAY_APPEND(&marker->pending))
		number = marker->pending.count;
	if (!number || (!page->pending && !ARRAY_PUSH(&marker->queue, page)))
		return -ENOMEM;
	young_page_set(page->marks, place);
	marker->pending.items[number - 1] =
		(struct pending_object){ page->pending, marker->entry, place % YOUNG_PAGE_BYTES,
					 marker->referrer };
	page->pending = number;
	return 0;
}

/* Returns its place, and makes its entry the current one. */
static uint64_t take_pending(struct young_marker *marker, struct young_page *page)
{
	uint32_t number = page->pending;
	struct pending_object *object = &marker->pending.items[number - 1];

	page->pending = object->next;
	object->next = marker->first_free;
	marker->first_free = number;
	marker->entry = object->entry;
	marker->referrer = object->referrer;
	marker->source = OF_OTHERS;
	return (uint64_t)page->index * YOUNG_PAGE_BYTES + object->offset;
}

static size_t word_of(uint64_t place)
{
	return place % YOUNG_PAGE_BYTES / YOUNG_BITS_BYTES;
}

static uint64_t deferred_bits(const struct young_marker *marker, const struct young_page *page,
			      uint64_t place)
{
	return (marker->stratum == OF_ARRAYS ? 0 : page->deferred[OF_OTHERS][word_of(place)]) |
	       (marker->stratum == OF_OTHERS ? 0 : page->deferred[OF_ARRAYS][word_of(place)]);
}

static void defer(struct young_marker *marker, struct young_page *page, uint64_t place)
{
	young_page_set(page->deferred[marker->source], place);
	page->deferring_entry = marker->entry;
	marker->deferred[marker->source]++;
}

/*
 * A deferred object is not marked. So a structure that is linked throughout, such as a
 * LinkedHashMap, is traced as one, and no sample of it is taken for a separate part.
 */
static inline int mark(struct young_marker *marker, uint64_t address, uint32_t *fan_out,
		       bool may_stack)
{
	uint64_t place = young_pages_place(marker->pages, address);

	if (place == NOT_YOUNG ||
	    (marker->fence != NOT_YOUNG && place - marker->fence >= YOUNG_GRANULE_BYTES))
		return 0;

	struct young_page *page = young_pages_at(marker->pages, place);

	if (young_page_has(page->marks, place))
		return 0;
	if (may_stack && page->copy && marker->depth < YOUNG_STACK_DEPTH) {
		young_page_set(page->marks, place);
		marker->stack[marker->depth++] = place;
	} else if (marker->defers_all_ns && fan_out && ++*fan_out > MOST_FAN_OUT) {
		defer(marker, page, place);
	} else {
		return make_pending(marker, page, place);
	}
	return 0;
}

int young_marker_add(struct young_marker *marker, uint32_t entry)
{
	const struct old_reference *reference = &marker->entries->list.items[entry];

	marker->entry = entry;
	marker->source = OF_ARRAYS;
	return mark(marker, reference->target,
		    reference->object ? fan_out_of(marker, reference->object) : NULL, false);
}

static int mark_edges(struct young_marker *marker, uint32_t *fan_out)
{
	const struct object_parser *parser = marker->pages->parser;
	int error = 0;

	for (size_t i = 0; !error && i < parser->edges.count; i++)
		error = mark(marker, parser->edges.items[i].target, fan_out, true);
	return error ?: spend(marker, 1 + (int64_t)parser->edges.count / 4);
}

/* Links of another class wear the chain's count down, so that the commonest class prevails. */
static void note_link(struct young_marker *marker, const struct class_layout *layout,
		      uint64_t place)
{
	struct young_chain *chain = &marker->chain;

	if (chain->layout != layout && chain->links-- > 0)
		return;
	if (chain->layout != layout)
		*chain = (struct young_chain){ layout, .lowest = place };
	chain->links++;
	chain->round = marker->rounds;
	chain->entry = marker->entry;
	chain->lowest = place < chain->lowest ? place : chain->lowest;
	chain->highest = place > chain->highest ? place : chain->highest;
	chain->last = place;
}

static int visit(struct young_marker *marker, uint64_t place, bool was_pending)
{
	struct young_object object;
	int error = young_pages_read_object(marker->pages, place, &object);

	marker->resumed +=
		(int64_t)(deferred_bits(marker, young_pages_at(marker->pages, place), place) >>
				  place / WORD % 64 &
			  1);
	if (error)
		return error == -ENOENT ? 0 : error;
	young_tally_add(marker->tally, marker->pages, place, object.age,
			(double)object.parsed.size);
	marker->bytes_by_entry[marker->entry] += (double)object.parsed.size;
	if (was_pending && marker->referrer == (uint16_t)object.parsed.object.class &&
	    marker->round.count <= SHORT_QUEUE_PAGES && marker->fence == NOT_YOUNG)
		note_link(marker, object.parsed.layout, place);
	marker->referrer = (uint16_t)object.parsed.object.class;
	marker->source = object.parsed.size > YOUNG_PAGE_BYTES ? OF_ARRAYS : OF_OTHERS;

	uint32_t length = object.parsed.object.length;
	/* A large array is a source of its own, and other objects are one by class. */
	uint32_t own = 0;
	uint32_t *fan_out =
		marker->source == OF_ARRAYS ? &own : fan_out_of(marker, object.parsed.object.class);

	if (!object.parsed.is_long)
		return mark_edges(marker, fan_out);
	for (uint32_t first = 0; !error && first < length; first += SLICE_ELEMENTS)
		error = young_pages_read_elements(marker->pages, &object, first,
						  min64(SLICE_ELEMENTS, length - first))
				?: mark_edges(marker, fan_out) ?: spend(marker, SLICE_ELEMENTS / 16);
	return error == -ENOENT ? 0 : error;
}

static int visit_pending(struct young_marker *marker, struct young_page *page)
{
	int error = spend(marker, PAGE_WORK);

	while (!error && (marker->depth || page->pending)) {
		int64_t copies = (int64_t)marker->pages->copies_made;

		error = marker->depth ? visit(marker, marker->stack[--marker->depth], false)
				      : visit(marker, take_pending(marker, page), true);
		marker->work += ((int64_t)marker->pages->copies_made - copies) * PAGE_WORK;
	}
	return error;
}

static void defer_pending(struct young_marker *marker, struct young_page *const *pages,
			  size_t count)
{
	for (size_t i = 0; i < count; i++)
		while (pages[i]->pending) {
			uint64_t place = take_pending(marker, pages[i]);

			young_page_clear(pages[i]->marks, place);
			defer(marker, pages[i], place);
		}
}

static int visit_round(struct young_marker *marker)
{
	struct young_page *const *pages = marker->round.items;
	size_t left = marker->round.count;
	int error = 0;

	memset(marker->fan_outs, 0, sizeof(marker->fan_outs));
	while (left && (left <= LONG_QUEUE_PAGES || !marker->defers_all_ns ||
			!is_past(marker->defers_all_ns))) {
		size_t count = min64(YOUNG_FETCH_PAGES, (int64_t)left);

		error = young_pages_fetch(marker->pages, pages, count);
		for (size_t i = 0; !error && i < count; i++)
			error = visit_pending(marker, pages[i]);
		if (error)
			break;
		pages += count;
		left -= count;
	}
	defer_pending(marker, pages, left);
	return error;
}

int young_marker_run(struct young_marker *marker, struct young_tally *tally)
{
	int error = 0;

	marker->tally = tally;
	while (!error && marker->queue.count) {
		if (marker->pause_ns && is_past(marker->pause_ns))
			return 0;

		page_queue emptied = marker->round;

		marker->rounds++;
		marker->round = marker->queue;
		marker->queue = emptied;
		marker->queue.count = 0;
		error = visit_round(marker);
	}
	defer_pending(marker, marker->queue.items, marker->queue.count);
	marker->queue.count = marker->depth = 0;
	return error;
}

static uint64_t unmarked_bits(const struct young_marker *marker, uint64_t place)
{
	uint32_t number = marker->pages->by_index[place / YOUNG_PAGE_BYTES];
	const struct young_page *page = number ? &marker->pages->list[number - 1] : NULL;

	return page ? deferred_bits(marker, page, place) & ~page->marks[word_of(place)] : 0;
}

int young_marker_count_deferred(const struct young_marker *marker, uint64_t place)
{
	uint64_t bits = unmarked_bits(marker, place);

	return bits ? __builtin_popcountll(bits) : 0;
}

int young_marker_resume(struct young_marker *marker, uint64_t start, uint64_t end)
{
	int error = 0;

	for (uint64_t place = start; place < end; place += YOUNG_BITS_BYTES)
		for (uint64_t bits = unmarked_bits(marker, place); !error && bits;
		     bits &= bits - 1) {
			struct young_page *page = young_pages_at(marker->pages, place);

			marker->entry = page->deferring_entry;
			error = make_pending(marker, page,
					     place + (uint64_t)__builtin_ctzll(bits) * WORD);
		}
	return error;
}

void young_marker_skip(struct young_marker *marker, uint64_t start, uint64_t end)
{
	for (uint64_t place = start; place < end; place += YOUNG_BITS_BYTES) {
		uint64_t bits = unmarked_bits(marker, place);

		if (bits)
			young_pages_at(marker->pages, place)->marks[word_of(place)] |= bits;
	}
}

bool young_marker_is_in_chain(const struct young_marker *marker)
{
	const struct young_chain *chain = &marker->chain;

	return chain->links >= max64(LEAST_LINKS, marker->rounds / 4) &&
	       marker->rounds - chain->round < LEAST_LINKS;
}

int young_marker_add_links(struct young_marker *marker, uint64_t granule)
{
	struct young_page *pages[YOUNG_GRANULE_BYTES / YOUNG_PAGE_BYTES];

	for (size_t i = 0; i < COUNT(pages); i++)
		pages[i] = young_pages_at(marker->pages, granule + i * YOUNG_PAGE_BYTES);

	int error = young_pages_fetch(marker->pages, pages, COUNT(pages));

	marker->entry = marker->chain.entry;
	for (uint64_t at = 0; !error && at < YOUNG_GRANULE_BYTES; at += WORD) {
		struct young_page *page = pages[at / YOUNG_PAGE_BYTES];

		if (young_pages_has_header(marker->pages, page, at, marker->chain.layout->klass))
			error = make_pending(marker, page, granule + at);
	}
	return error;
}
