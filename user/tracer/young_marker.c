// SPDX-License-Identifier: MIT
#include "user/tracer/young_marker.h"

#include "user/util/system.h"

#define STACK_DEPTH 1024
#define SLICE_ELEMENTS 8192
/* In objects. Reading the CPU clock is a system call. */
#define WORK_BETWEEN_CLOCKS 4096
#define PAGE_WORK 32

typedef ARRAY(struct young_page *) page_queue;

struct young_marker {
	struct young_pages *pages;
	struct young_tally *tally;
	int64_t deadline_ns;
	int64_t work;
	page_queue queue; /* of pages with pending objects */
	size_t depth;
	uint64_t stack[STACK_DEPTH]; /* of objects whose page has a copy */
};

static int spend(struct young_marker *marker, int64_t work)
{
	marker->work += work;
	if (marker->work < WORK_BETWEEN_CLOCKS)
		return 0;
	marker->work = 0;
	return clock_ns(CLOCK_THREAD_CPUTIME_ID) < marker->deadline_ns ? 0 : -ETIME;
}

static inline int mark(struct young_marker *marker, uint64_t address)
{
	uint64_t place = young_pages_place(marker->pages, address);

	if (place == NOT_YOUNG)
		return 0;

	struct young_page *page = young_pages_at(marker->pages, place);

	if (!young_page_set(page->marks, place))
		return 0;
	if (page->copy && marker->depth < STACK_DEPTH) {
		marker->stack[marker->depth++] = place;
		return 0;
	}
	young_page_set(page->pending, place);
	if (page->is_queued)
		return 0;
	page->is_queued = true;
	return ARRAY_PUSH(&marker->queue, page) ? 0 : -ENOMEM;
}

static int mark_edges(struct young_marker *marker)
{
	const struct object_parser *parser = marker->pages->parser;
	int error = 0;

	for (size_t i = 0; !error && i < parser->edges.count; i++)
		error = mark(marker, parser->edges.items[i].target);
	return error ?: spend(marker, 1 + (int64_t)parser->edges.count / 4);
}

static int visit(struct young_marker *marker, uint64_t place)
{
	struct young_object object;
	int error = young_pages_read_object(marker->pages, place, &object);

	if (error)
		return error == -ENOENT ? 0 : error;
	young_tally_add(marker->tally, marker->pages, place, object.age,
			(double)object.parsed.size);
	marker->tally->objects++;
	if (!object.parsed.is_long)
		return mark_edges(marker);

	uint32_t length = object.parsed.object.length;

	for (uint32_t first = 0; !error && first < length; first += SLICE_ELEMENTS)
		error = young_pages_read_elements(marker->pages, &object, first,
						  min64(SLICE_ELEMENTS, length - first))
				?: mark_edges(marker) ?: spend(marker, SLICE_ELEMENTS / 16);
	return error == -ENOENT ? 0 : error;
}

static int visit_pending(struct young_marker *marker, struct young_page *page)
{
	int error = spend(marker, PAGE_WORK);

	page->is_queued = false;
	for (uint64_t i = 0; i < YOUNG_PAGE_WORDS; i++) {
		uint64_t start = (uint64_t)page->index * YOUNG_PAGE_BYTES + i * 64 * WORD;

		for (; page->pending[i]; page->pending[i] &= page->pending[i] - 1)
			marker->stack[marker->depth++] =
				start + (uint64_t)__builtin_ctzll(page->pending[i]) * WORD;
	}
	while (!error && marker->depth) {
		int64_t copies = (int64_t)marker->pages->copies_made;

		error = visit(marker, marker->stack[--marker->depth]);
		marker->work += ((int64_t)marker->pages->copies_made - copies) * PAGE_WORK;
	}
	return error;
}

static int visit_all(struct young_marker *marker, const page_queue *round)
{
	int error = 0;

	for (size_t first = 0; !error && first < round->count; first += YOUNG_FETCH_PAGES) {
		size_t count = min64(YOUNG_FETCH_PAGES, (int64_t)(round->count - first));

		error = young_pages_fetch(marker->pages, round->items + first, count);
		for (size_t i = 0; !error && i < count; i++)
			error = visit_pending(marker, round->items[first + i]);
	}
	return error;
}

int young_marker_run(struct young_pages *pages, const struct old_references *entries,
		     int64_t deadline_ns, struct young_tally *tally)
{
	struct young_marker marker = { pages, tally, deadline_ns, .depth = STACK_DEPTH };
	page_queue round = { 0 };
	int error = 0;

	*tally = (struct young_tally){ 0 };
	young_pages_unmark(pages);
	for (size_t i = 0; !error && i < entries->list.count; i++)
		error = mark(&marker, entries->list.items[i].target);
	marker.depth = 0;
	while (!error && marker.queue.count) {
		page_queue emptied = round;

		round = marker.queue;
		marker.queue = emptied;
		marker.queue.count = 0;
		error = visit_all(&marker, &round);
	}
	free(round.items);
	free(marker.queue.items);
	tally->is_lower_bound = error == -ETIME;
	return error == -ETIME ? 0 : error;
}
