/* SPDX-License-Identifier: MIT */
/* Young gen during one look: its pages in order of allocation, their mark bits, and copies. */
#pragma once

#include "model/events/lookahead.h"
#include "model/graph/workspace.h"
#include "user/heap/layout.h"
#include "user/tracer/heap_access.h"
#include "user/tracer/object_parser.h"

/* Every space and region starts at a multiple of a granule. */
#define YOUNG_GRANULE_SHIFT 16
#define YOUNG_GRANULE_BYTES (1ULL << YOUNG_GRANULE_SHIFT)
#define YOUNG_PAGE_BYTES 4096
#define YOUNG_PAGE_WORDS (YOUNG_PAGE_BYTES / WORD / 64)
#define YOUNG_FETCH_PAGES 64
#define NOT_YOUNG UINT64_MAX

/*
 * A place is an offset in young with its granules put in order: the survivors, then eden as it was
 * allocated, and then whatever is met that was allocated after the look began.
 */
struct young_page {
	uint64_t marks[YOUNG_PAGE_WORDS];	/* a bit for each word */
	uint64_t deferred[2][YOUNG_PAGE_WORDS]; /* by the marker's strata */
	char *copy;				/* or NULL */
	uint32_t index;				/* its place, in pages */
	uint32_t pending;			/* the marker's, as is the next */
	uint32_t deferring_entry;
	uint16_t copied_bytes;
};

struct young_pages {
	struct workspace *workspace;
	struct heap_access *access;
	const struct heap_ranges *ranges;
	struct object_parser *parser;
	struct extent heap;

	uint32_t *granules; /* by address: 1 + its index in `bottoms`, or 0 */
	ARRAY(uint64_t) bottoms;
	size_t most_granules;
	uint64_t eden_start; /* places */
	uint64_t eden_end;
	uint64_t late_start;

	uint32_t *by_index; /* 1 + an index in `list`, or 0 */
	struct young_page *list;
	size_t count;
	char *copies;
	uint32_t *copy_owners; /* as `by_index` */
	size_t copies_made;
	ARRAY(char) scratch;
	int64_t unparsed; /* references that led to no object of a known class */
	bool met_unread;  /* pages that are swapped out, or gone */
};

/* Live bytes. */
struct young_tally {
	double eden[EDEN_PARTS];
	double survivors[AGES];
};

struct young_object {
	struct parsed_object parsed;
	int age;
};

/* Start it zeroed but for its first five members. */
void young_pages_free(struct young_pages *pages);

/* Forgets the last look, and takes young from `ranges`. */
int young_pages_begin(struct young_pages *pages);

/* For an address that young may have come to use since. */
uint64_t young_pages_late_place(struct young_pages *pages, uint64_t address);

static inline uint64_t young_pages_place(struct young_pages *pages, uint64_t address)
{
	if (address < pages->heap.bottom || address >= pages->heap.end || address % WORD)
		return NOT_YOUNG;

	uint64_t granule = pages->granules[(address - pages->heap.bottom) >> YOUNG_GRANULE_SHIFT];

	return granule ? (granule - 1) << YOUNG_GRANULE_SHIFT | address % YOUNG_GRANULE_BYTES
		       : young_pages_late_place(pages, address);
}

static inline uint64_t young_pages_address(const struct young_pages *pages, uint64_t place)
{
	return pages->bottoms.items[place >> YOUNG_GRANULE_SHIFT] + place % YOUNG_GRANULE_BYTES;
}

static inline struct young_page *young_pages_at(struct young_pages *pages, uint64_t place)
{
	uint32_t *number = &pages->by_index[place / YOUNG_PAGE_BYTES];

	if (!*number) {
		pages->list[pages->count] =
			(struct young_page){ .index = place / YOUNG_PAGE_BYTES };
		*number = ++pages->count;
	}
	return &pages->list[*number - 1];
}

/* These are about a place's bit among those of its page. */
static inline bool young_page_has(const uint64_t *bits, uint64_t place)
{
	return bits[place % YOUNG_PAGE_BYTES / WORD / 64] >> place / WORD % 64 & 1;
}

static inline void young_page_set(uint64_t *bits, uint64_t place)
{
	bits[place % YOUNG_PAGE_BYTES / WORD / 64] |= 1ULL << place / WORD % 64;
}

static inline void young_page_clear(uint64_t *bits, uint64_t place)
{
	bits[place % YOUNG_PAGE_BYTES / WORD / 64] &= ~(1ULL << place / WORD % 64);
}

/* Copies up to YOUNG_FETCH_PAGES in one system call. The oldest copies make way. */
int young_pages_fetch(struct young_pages *pages, struct young_page *const *wanted, size_t count);

/* Whether its copy has the header of an unlocked object of that class at that place. */
bool young_pages_has_header(const struct young_pages *pages, const struct young_page *page,
			    uint64_t place, uint64_t klass);

/*
 * Leaves in the parser's edges the references that a young collection follows, unless it is a long
 * array. -ENOENT: no object is there.
 */
int young_pages_read_object(struct young_pages *pages, uint64_t place, struct young_object *object);

/* Likewise for a part of a long array. */
int young_pages_read_elements(struct young_pages *pages, const struct young_object *array,
			      uint32_t first, uint32_t count);

static inline void young_tally_add(struct young_tally *tally, const struct young_pages *pages,
				   uint64_t place, int age, double bytes)
{
	if (place < pages->eden_start)
		tally->survivors[age] += bytes;
	else if (place < pages->eden_end)
		tally->eden[(int)((double)(int64_t)(place - pages->eden_start) * EDEN_PARTS /
				  (double)(int64_t)(pages->eden_end - pages->eden_start))] += bytes;
}

void young_tally_add_all(struct young_tally *sum, const struct young_tally *tally, double factor);
double young_tally_bytes(const struct young_tally *tally);
