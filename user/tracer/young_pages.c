// SPDX-License-Identifier: MIT
#include "user/tracer/young_pages.h"

#include <string.h>

#include "user/heap/layout.h"

#define GRANULE_PAGES (YOUNG_GRANULE_BYTES / YOUNG_PAGE_BYTES)
#define MOST_LATE_GRANULES 1024
/* A copy goes on into the next page, so that most objects that start in it are whole. */
#define TAIL_BYTES 192
#define COPY_BYTES (YOUNG_PAGE_BYTES + TAIL_BYTES + 64)
#define MOST_COPIES 2048
#define MOST_AHEAD 16
/* More pages than this at once are no chain of objects. */
#define MOST_CHAINS 4
#define LOCK_MASK 3
#define UNLOCKED 1
#define AGE_SHIFT 3

static size_t heap_granules(const struct young_pages *pages)
{
	return divide_up(plausible(pages->heap.end - pages->heap.bottom), YOUNG_GRANULE_BYTES);
}

static void release_pages(struct young_pages *pages)
{
	WORKSPACE_RELEASE(pages->workspace, pages->by_index, pages->most_granules * GRANULE_PAGES);
	WORKSPACE_RELEASE(pages->workspace, pages->list, pages->most_granules * GRANULE_PAGES);
	pages->most_granules = 0;
}

void young_pages_free(struct young_pages *pages)
{
	release_pages(pages);
	WORKSPACE_RELEASE(pages->workspace, pages->granules, heap_granules(pages));
	WORKSPACE_RELEASE(pages->workspace, pages->copies, MOST_COPIES * COPY_BYTES);
	WORKSPACE_RELEASE(pages->workspace, pages->copy_owners, MOST_COPIES);
	free(pages->bottoms.items);
	free(pages->scratch.items);
}

static uint32_t *granule_of(const struct young_pages *pages, uint64_t address)
{
	return &pages->granules[(address - pages->heap.bottom) >> YOUNG_GRANULE_SHIFT];
}

static uint64_t end_place(const struct young_pages *pages)
{
	return pages->bottoms.count << YOUNG_GRANULE_SHIFT;
}

static bool add_granule(struct young_pages *pages, uint64_t address)
{
	if (!ARRAY_PUSH(&pages->bottoms, address - address % YOUNG_GRANULE_BYTES))
		return false;
	*granule_of(pages, address) = pages->bottoms.count;
	return true;
}

/* G1 takes its eden regions from the top of the heap downwards, and fills each upwards. */
static int add_spaces(struct young_pages *pages, bool of_eden)
{
	const struct heap_ranges *ranges = pages->ranges;

	for (size_t i = ranges->used.count; i--;) {
		struct address_range used = ranges->used.items[i];

		if (!heap_ranges_have(&ranges->young, used.start) ||
		    heap_ranges_have(&ranges->settled, used.start) == of_eden)
			continue;
		if (used.start % YOUNG_GRANULE_BYTES || used.start < pages->heap.bottom ||
		    used.end > pages->heap.end)
			return -EPROTO;
		pages->eden_end = end_place(pages) + (used.end - used.start);
		for (uint64_t at = used.start; at < used.end; at += YOUNG_GRANULE_BYTES)
			if (!add_granule(pages, at))
				return -ENOMEM;
	}
	return 0;
}

/* Only what a look touches of these becomes resident. */
static bool reserve_pages(struct young_pages *pages)
{
	size_t needed = pages->bottoms.count + MOST_LATE_GRANULES;

	if (needed <= pages->most_granules)
		return true;
	release_pages(pages);
	pages->most_granules = needed + needed / 2;
	if (WORKSPACE_ALLOCATE(pages->workspace, pages->by_index,
			       pages->most_granules * GRANULE_PAGES) &&
	    WORKSPACE_ALLOCATE(pages->workspace, pages->list, pages->most_granules * GRANULE_PAGES))
		return true;
	release_pages(pages);
	return false;
}

int young_pages_begin(struct young_pages *pages)
{
	struct workspace *workspace = pages->workspace;

	if ((!pages->granules &&
	     !WORKSPACE_ALLOCATE(workspace, pages->granules, heap_granules(pages))) ||
	    (!pages->copies &&
	     !WORKSPACE_ALLOCATE(workspace, pages->copies, MOST_COPIES * COPY_BYTES)) ||
	    (!pages->copy_owners &&
	     !WORKSPACE_ALLOCATE(workspace, pages->copy_owners, MOST_COPIES)))
		return -ENOMEM;
	while (pages->count)
		pages->by_index[pages->list[--pages->count].index] = 0;
	while (pages->bottoms.count)
		*granule_of(pages, pages->bottoms.items[--pages->bottoms.count]) = 0;
	pages->copies_made = 0;
	pages->unparsed = 0;
	pages->met_unread = false;

	int error = add_spaces(pages, false);

	pages->eden_start = pages->eden_end = end_place(pages);
	error = error ?: add_spaces(pages, true);
	pages->late_start = end_place(pages);
	return error ?: reserve_pages(pages) ? 0 : -ENOMEM;
}

/* What is allocated during a look does not count, but may be the only way to what does. */
uint64_t young_pages_late_place(struct young_pages *pages, uint64_t address)
{
	if (!heap_ranges_have(&pages->ranges->young, address) ||
	    pages->bottoms.count == pages->most_granules || !add_granule(pages, address))
		return NOT_YOUNG;
	return end_place(pages) - YOUNG_GRANULE_BYTES + address % YOUNG_GRANULE_BYTES;
}

struct fetch {
	size_t count;
	struct young_page *pages[YOUNG_FETCH_PAGES + MOST_CHAINS * MOST_AHEAD];
	struct iovec local[YOUNG_FETCH_PAGES + MOST_CHAINS * MOST_AHEAD];
	struct iovec remote[YOUNG_FETCH_PAGES + MOST_CHAINS * MOST_AHEAD];
};

/* The granule after one of young's need not be mapped. */
static size_t bytes_to_copy(const struct young_pages *pages, uint64_t address)
{
	uint64_t next = address + YOUNG_PAGE_BYTES;

	return YOUNG_PAGE_BYTES +
	       (next < pages->heap.end && *granule_of(pages, next) ? TAIL_BYTES : 0);
}

static void add_to_fetch(struct young_pages *pages, struct fetch *fetch, struct young_page *page)
{
	if (page->copy)
		return;

	uint64_t address = young_pages_address(pages, (uint64_t)page->index * YOUNG_PAGE_BYTES);
	size_t bytes = bytes_to_copy(pages, address);
	size_t slot = pages->copies_made % MOST_COPIES;

	if (pages->copies_made++ >= MOST_COPIES)
		pages->list[pages->copy_owners[slot] - 1].copy = NULL;
	pages->copy_owners[slot] = pages->by_index[page->index];
	page->copy = pages->copies + slot * COPY_BYTES;
	fetch->pages[fetch->count] = page;
	fetch->local[fetch->count] = (struct iovec){ page->copy, bytes };
	fetch->remote[fetch->count++] = (struct iovec){ (void *)address, bytes };
}

static bool is_in_use(const struct young_pages *pages, int64_t index)
{
	return index >= 0 && (uint64_t)index * YOUNG_PAGE_BYTES < pages->eden_end;
}

/* As far ahead of a page as the run of copies behind it is long. */
static void read_ahead(struct young_pages *pages, struct fetch *fetch, int64_t index, int64_t step)
{
	for (int64_t i = step; llabs(i) <= MOST_AHEAD; i += step) {
		uint32_t behind = is_in_use(pages, index - i) ? pages->by_index[index - i] : 0;

		if (!behind || !pages->list[behind - 1].copy || !is_in_use(pages, index + i) ||
		    fetch->count == COUNT(fetch->pages))
			return;
		add_to_fetch(pages, fetch, young_pages_at(pages, (index + i) * YOUNG_PAGE_BYTES));
	}
}

int young_pages_fetch(struct young_pages *pages, struct young_page *const *wanted, size_t count)
{
	struct fetch fetch;

	fetch.count = 0;
	for (size_t i = 0; i < count; i++)
		add_to_fetch(pages, &fetch, wanted[i]);
	if (!fetch.count)
		return 0;
	for (size_t i = fetch.count <= MOST_CHAINS ? fetch.count : 0; i--;) {
		size_t before = fetch.count;

		read_ahead(pages, &fetch, fetch.pages[i]->index, 1);
		if (fetch.count == before)
			read_ahead(pages, &fetch, fetch.pages[i]->index, -1);
	}

	int error = heap_access_read_pieces(pages->access, fetch.local, fetch.remote, fetch.count);

	for (size_t i = 0; i < fetch.count; i++)
		fetch.pages[i]->copied_bytes = fetch.local[i].iov_len;
	return error;
}

static int read_apart(struct young_pages *pages, uint64_t address, size_t bytes)
{
	if (!ARRAY_RESERVE(&pages->scratch, bytes + PARSER_SLACK_BYTES))
		return -ENOMEM;

	int error = heap_access_read(pages->access, address, pages->scratch.items, bytes);

	pages->met_unread |= error == -EFAULT;
	return error == -EFAULT ? -ENOENT : error;
}

bool young_pages_has_header(const struct young_pages *pages, const struct young_page *page,
			    uint64_t place, uint64_t klass)
{
	size_t offset = place % YOUNG_PAGE_BYTES;

	return page->copy && offset + 2 * WORD <= page->copied_bytes &&
	       (page->copy[offset] & LOCK_MASK) == UNLOCKED &&
	       objects_class(&pages->parser->references->objects, page->copy + offset) == klass;
}

/* A lock that displaces the header hides the age. Such objects are few. */
static int age_of(const char *copy)
{
	uint64_t mark;

	memcpy(&mark, copy, sizeof(mark));
	return (mark & LOCK_MASK) == UNLOCKED ? (int)max64(mark >> AGE_SHIFT & MAX_AGE, 1) : 1;
}

/* A young collection clears these. It keeps what is softly reachable, or is to be finalized. */
static void drop_weak_referent(struct object_parser *parser, const struct java_class *class)
{
	if (class->strength != STRENGTH_WEAK && class->strength != STRENGTH_PHANTOM)
		return;
	for (size_t i = 0; i < parser->edges.count; i++)
		if (parser->edges.items[i].slot == class->referent)
			parser->edges.items[i] = parser->edges.items[--parser->edges.count];
}

int young_pages_read_object(struct young_pages *pages, uint64_t place, struct young_object *object)
{
	struct young_page *page = young_pages_at(pages, place);
	int error = page->copy ? 0 : young_pages_fetch(pages, &page, 1);

	if (error)
		return error;
	if (!page->copied_bytes) {
		pages->met_unread = true;
		return -ENOENT;
	}

	uint64_t address = young_pages_address(pages, place);
	const char *copy = page->copy + place % YOUNG_PAGE_BYTES;
	int64_t available = page->copied_bytes - (int64_t)(place % YOUNG_PAGE_BYTES);
	/* What an unfinished array has for a length may be anything. */
	int64_t room = place < pages->late_start ? (int64_t)(pages->late_start - place)
						 : (int64_t)(pages->heap.end - address);
	enum parse_result result;

	while ((result = object_parser_measure(pages->parser, address, copy, available, room,
					       &object->parsed)) == PARSE_NEEDS_MORE) {
		available = object->parsed.needed;
		error = read_apart(pages, address, available);
		if (error)
			return error;
		copy = pages->scratch.items;
	}
	if (result != PARSED) {
		pages->unparsed++;
		return -ENOENT;
	}
	object->age = age_of(copy);
	if (!object_parser_find_edges(pages->parser, &object->parsed, copy))
		return -ENOMEM;
	drop_weak_referent(pages->parser, object->parsed.class);
	return 0;
}

int young_pages_read_elements(struct young_pages *pages, const struct young_object *array,
			      uint32_t first, uint32_t count)
{
	struct parsed_object part = array->parsed;
	int64_t size = pages->parser->references->size;

	/* They are parsed as a short array, whose header is whatever comes before them. */
	part.is_long = false;
	part.object.length = count;
	return read_apart(pages, part.object.address + first * size,
			  part.class->base_bytes + count * size)
		       ?: object_parser_find_edges(pages->parser, &part, pages->scratch.items)
			  ? 0
			  : -ENOMEM;
}

void young_tally_add_all(struct young_tally *sum, const struct young_tally *tally, double factor)
{
	for (int part = 0; part < EDEN_PARTS; part++)
		sum->eden[part] += factor * tally->eden[part];
	for (int age = 0; age < AGES; age++)
		sum->survivors[age] += factor * tally->survivors[age];
}

double young_tally_bytes(const struct young_tally *tally)
{
	double bytes = 0;

	for (int part = 0; part < EDEN_PARTS; part++)
		bytes += tally->eden[part];
	for (int age = 0; age < AGES; age++)
		bytes += tally->survivors[age];
	return bytes;
}
