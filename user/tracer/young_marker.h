/* SPDX-License-Identifier: MIT */
/* Marks objects of young gen, a batch of pages at a time, and keeps only their sum. */
#pragma once

#include "user/tracer/old_to_young.h"
#include "user/tracer/young_pages.h"

#define YOUNG_STACK_DEPTH 1024
#define YOUNG_SOURCES 256

typedef ARRAY(struct young_page *) page_queue;

/* Set the first four, and the rest to zero. Times are on the thread's CPU clock. */
struct young_marker {
	struct young_pages *pages;
	int64_t deadline_ns; /* then -ETIME, and what was pending is lost */
	/*
	 * Where one source refers to a great many objects, most are deferred, so that they can be
	 * sampled. From this time on, so is the rest of any long queue. 0: nothing is deferred.
	 */
	int64_t defers_all_ns;
	uint64_t fence; /* NOT_YOUNG; or the place of the one granule in which to mark */
	struct young_tally tally;
	bool has_deferred;

	int64_t work;
	page_queue queue; /* of pages with pending objects */
	page_queue round;
	uint32_t fan_outs[YOUNG_SOURCES]; /* in this round, by a hash of the source */
	size_t depth;
	uint64_t stack[YOUNG_STACK_DEPTH]; /* of objects whose page has a copy */
};

void young_marker_free(struct young_marker *marker);

/* Makes its target pending, whatever its weight. */
int young_marker_add(struct young_marker *marker, const struct old_reference *entry);

/* Whether there are deferred objects in the granule at that place. */
bool young_marker_has_deferred(const struct young_marker *marker, uint64_t granule);
/* Makes them pending. */
int young_marker_resume(struct young_marker *marker, uint64_t granule);

/* Marks all that pending objects lead to. */
int young_marker_run(struct young_marker *marker);
