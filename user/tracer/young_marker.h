/* SPDX-License-Identifier: MIT */
/* Marks objects of young gen, a batch of pages at a time, and keeps only their sum. */
#pragma once

#include "user/tracer/old_to_young.h"
#include "user/tracer/young_pages.h"

#define YOUNG_STACK_DEPTH 1024
#define YOUNG_SOURCES 256
#define YOUNG_BITS_BYTES (64 * WORD)

typedef ARRAY(struct young_page *) page_queue;

/* The elements of large arrays are much alike, and are sampled apart from what may be subtrees. */
enum stratum {
	OF_OTHERS,
	OF_ARRAYS,
	OF_BOTH,
};

struct pending_object {
	uint32_t next; /* of the same page: 1 + its index, or 0 */
	uint32_t entry;
	uint16_t offset;
	uint16_t referrer; /* the low bits of its class's index */
};

/* Objects of one class that led to one another, across pages, when little else was pending. */
struct young_chain {
	const struct class_layout *layout;
	uint32_t entry;
	int64_t links;
	int64_t round;	 /* of the last */
	uint64_t lowest; /* places */
	uint64_t highest;
	uint64_t last;
};

/* Set the first four, and the rest to zero. Times are on the thread's CPU clock. */
struct young_marker {
	struct young_pages *pages;
	const struct old_references *entries;
	double *bytes_by_entry; /* that were first reached through each */
	uint64_t fence;		/* NOT_YOUNG; or the place of the one granule in which to mark */

	int64_t deadline_ns; /* then -ETIME, and what was pending is lost */
	/*
	 * Where one source refers to a great many objects, most are deferred, so that they can be
	 * sampled. From this time on, so is the rest of any long queue. 0: nothing is deferred.
	 */
	int64_t defers_all_ns;
	int64_t pause_ns; /* from then on, a run ends with a round and leaves the rest pending; or 0
			   */
	struct young_chain chain;
	enum stratum stratum; /* of the deferred objects that are counted, resumed or skipped */
	int64_t deferred[OF_BOTH]; /* objects, some of which may have been marked since */
	int64_t resumed;	   /* deferred objects that have been visited, by whatever way */
	uint32_t entry;		   /* through which the last object was reached */

	struct young_tally *tally;
	uint16_t referrer;
	enum stratum source; /* of the references that are being followed */
	int64_t rounds;
	int64_t work;
	ARRAY(struct pending_object) pending;
	uint32_t first_free; /* as their `next` */
	page_queue queue;    /* of pages with pending objects */
	page_queue round;
	uint32_t fan_outs[YOUNG_SOURCES]; /* in this round, by a hash of the source */
	size_t depth;
	uint64_t stack[YOUNG_STACK_DEPTH]; /* of objects whose page has a copy */
};

void young_marker_free(struct young_marker *marker);

/* Makes that entry's target pending, whatever its weight. */
int young_marker_add(struct young_marker *marker, uint32_t entry);

/* How many deferred objects are in the YOUNG_BITS_BYTES from a multiple of that on. */
int young_marker_count_deferred(const struct young_marker *marker, uint64_t place);
/* Makes those between two such places pending. */
int young_marker_resume(struct young_marker *marker, uint64_t start, uint64_t end);
/* Or marks them without a visit, once an estimate stands for them. */
void young_marker_skip(struct young_marker *marker, uint64_t start, uint64_t end);

/* Whether most of the work so far, and the last, was to follow the chain. */
bool young_marker_is_in_chain(const struct young_marker *marker);

/* Makes pending what has the header of one of the chain's links, in the granule at that place. */
int young_marker_add_links(struct young_marker *marker, uint64_t granule);

/* Marks all that pending objects lead to, and adds it to the tally. */
int young_marker_run(struct young_marker *marker, struct young_tally *tally);
