// SPDX-License-Identifier: MIT
#include "user/tracer/young_marker.h"

#include <string.h>

#include "user/util/system.h"

#define SLICE_ELEMENTS 8192
/* In objects. Reading the CPU clock is a system call. */
#define WORK_BETWEEN_CLOCKS 4096
#define PAGE_WORK 32
#define MOST_FAN_OUT 512
#define LONG_QUEUE_PAGES 256
#define HASH_FACTOR 0x9e3779b97f4a7c15ULL

void young_marker_free(struct young_marker *marker)
{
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
	return is_past(marker->deadline_ns) ? -ETIME : 0;
}

static uint32_t *fan_out_of(struct young_marker *marker, uint64_t source)
{
	return &marker->fan_outs[(source * HASH_FACTOR >> 32) % YOUNG_SOURCES];
}

static int enqueue(struct young_marker *marker, struct young_page *page)
{
	if (page->is_queued)
		return 0;
	page->is_queued = true;
	return ARRAY_PUSH(&marker->queue, page) ? 0 : -ENOMEM;
}

/*
 * A deferred object is not marked. So a structure that is linked throughout, such as a
 * LinkedHashMap, is traced as one, and no sample of it is taken for a separate part.
 */
static inline int mark(struct young_marker *marker, uint64_t address, uint32_t *fan_out)
{
	uint64_t place = young_pages_place(marker->pages, address);

	if (place == NOT_YOUNG ||
	    (marker->fence != NOT_YOUNG && place - marker->fence >= YOUNG_GRANULE_BYTES))
		return 0;

	struct young_page *page = young_pages_at(marker->pages, place);

	if (young_page_has(page->marks, place))
		return 0;
	if (page->copy && marker->depth < YOUNG_STACK_DEPTH) {
		young_page_set(page->marks, place);
		marker->stack[marker->depth++] = place;
		return 0;
	}
	if (marker->defers_all_ns && fan_out && ++*fan_out > MOST_FAN_OUT) {
		young_page_set(page->deferred, place);
		page->has_deferred = marker->has_deferred = true;
		return 0;
	}
	young_page_set(page->marks, place);
	young_page_set(page->pending, place);
	return enqueue(marker, page);
}

int young_marker_add(struct young_marker *marker, const struct old_reference *entry)
{
	return mark(marker, entry->target,
		    entry->object ? fan_out_of(marker, entry->object) : NULL);
}

static int mark_edges(struct young_marker *marker, uint32_t *fan_out)
{
	const struct object_parser *parser = marker->pages->parser;
	int error = 0;

	for (size_t i = 0; !error && i < parser->edges.count; i++)
		error = mark(marker, parser->edges.items[i].target, fan_out);
	return error ?: spend(marker, 1 + (int64_t)parser->edges.count / 4);
}

static int visit(struct young_marker *marker, uint64_t place)
{
	struct young_object object;
	int error = young_pages_read_object(marker->pages, place, &object);

	if (error)
		return error == -ENOENT ? 0 : error;
	young_tally_add(&marker->tally, marker->pages, place, object.age,
			(double)object.parsed.size);

	uint32_t length = object.parsed.object.length;
	/* A large array is a source of its own, and other objects are one by class. */
	uint32_t own = 0;
	uint32_t *fan_out = object.parsed.size > YOUNG_PAGE_BYTES
				    ? &own
				    : fan_out_of(marker, object.parsed.object.class);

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

static void defer(struct young_marker *marker, struct young_page *const *pages, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		struct young_page *page = pages[i];

		for (size_t word = 0; word < YOUNG_PAGE_WORDS; word++) {
			page->deferred[word] |= page->pending[word];
			page->marks[word] &= ~page->pending[word];
			page->pending[word] = 0;
		}
		page->is_queued = false;
		page->has_deferred = marker->has_deferred = true;
	}
}

static int visit_round(struct young_marker *marker)
{
	struct young_page *const *pages = marker->round.items;
	int error = 0;

	memset(marker->fan_outs, 0, sizeof(marker->fan_outs));
	for (size_t left = marker->round.count, count; left; left -= count, pages += count) {
		count = min64(YOUNG_FETCH_PAGES, (int64_t)left);
		if (error || (left > LONG_QUEUE_PAGES && marker->defers_all_ns &&
			      is_past(marker->defers_all_ns))) {
			defer(marker, pages, left);
			break;
		}
		error = young_pages_fetch(marker->pages, pages, count);
		for (size_t i = 0; i < count; i++)
			if (error)
				defer(marker, &pages[i], 1);
			else
				error = visit_pending(marker, pages[i]);
	}
	return error;
}

int young_marker_run(struct young_marker *marker)
{
	int error = 0;

	while (!error && marker->depth)
		error = visit(marker, marker->stack[--marker->depth]);
	while (!error && marker->queue.count) {
		page_queue emptied = marker->round;

		marker->round = marker->queue;
		marker->queue = emptied;
		marker->queue.count = 0;
		error = visit_round(marker);
	}
	defer(marker, marker->queue.items, marker->queue.count);
	marker->queue.count = marker->depth = 0;
	return error;
}

/* NULL unless it has deferred objects. */
static struct young_page *deferring_page(const struct young_marker *marker, uint64_t place)
{
	uint32_t number = marker->pages->by_index[place / YOUNG_PAGE_BYTES];
	struct young_page *page = number ? &marker->pages->list[number - 1] : NULL;

	return page && page->has_deferred ? page : NULL;
}

bool young_marker_has_deferred(const struct young_marker *marker, uint64_t granule)
{
	for (uint64_t at = granule; at < granule + YOUNG_GRANULE_BYTES; at += YOUNG_PAGE_BYTES)
		if (deferring_page(marker, at))
			return true;
	return false;
}

int young_marker_resume(struct young_marker *marker, uint64_t granule)
{
	int error = 0;

	for (uint64_t at = granule; !error && at < granule + YOUNG_GRANULE_BYTES;
	     at += YOUNG_PAGE_BYTES) {
		struct young_page *page = deferring_page(marker, at);
		uint64_t any = 0;

		for (size_t word = 0; page && word < YOUNG_PAGE_WORDS; word++) {
			any |= page->pending[word] |= page->deferred[word] & ~page->marks[word];
			page->marks[word] |= page->deferred[word];
		}
		error = any ? enqueue(marker, page) : 0;
	}
	return error;
}
