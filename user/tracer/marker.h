/* SPDX-License-Identifier: MIT */
/*
 * Reads the objects that pending ones lead to into a graph, on several threads, within one epoch.
 * It can be stopped by a collection and run again. What to mark, and when, is its caller's choice.
 */
#pragma once

#include "user/tracer/block_image.h"
#include "user/tracer/block_map.h"
#include "user/tracer/object_values.h"

#define MOST_CHANGES 16384
/* No object is there, so the graph counts an edge to it as unresolved. */
#define UNRESOLVED_TARGET WORD

/* In the order in which they are served. */
enum marker_queue {
	QUEUE_FIRST,
	QUEUE_SECOND,
	QUEUE_CHECKS,
	QUEUES,
};

#define ALL_QUEUES ((1U << QUEUES) - 1)

/* These only rise. */
struct marker_counts {
	int64_t objects; /* read for the first time since their block was forgotten */
	int64_t bytes;
	int64_t changes; /* references that differed when they were checked */
	int64_t failures;
	int64_t self_links;
};

struct marker {
	/* The caller sets these. */
	struct graph *graph;
	struct heap_access *access;
	const struct heap_ranges *ranges;
	struct object_parser parser;  /* each worker has a copy */
	struct object_values *values; /* or NULL */
	uint32_t round;		      /* rises whenever blocks are forgotten */
	bool defers_young;	      /* to the second queue */
	bool expects_changes;	      /* else nothing is kept for checks, or for collections */

	struct block_map map;
	struct marker_worker *workers;
	int worker_count;
	const struct class_layout *_Atomic scattered; /* of a list's nodes, in this run; or NULL */

	pthread_mutex_t lock; /* of the rest */
	pthread_cond_t has_work;
	struct {
		struct traced_block *first;
		struct traced_block *last;
		size_t count;
	} queues[QUEUES];
	unsigned served; /* a bit for each queue */
	int running;	 /* workers */
	int busy;
	_Atomic int error;
	struct marker_counts counts;
	ARRAY(struct root_link) changes; /* objects that a check found changed, and to what */
};

int marker_init(struct marker *marker);
void marker_free(struct marker *marker);

/* Makes it pending, unless it was read. Any thread may call it. */
int marker_add(struct marker *marker, uint64_t address);

/* Works until the `served` queues are empty. -EAGAIN: the epoch has ended, and the rest waits. */
int marker_run(struct marker *marker, unsigned served);

/* For a worker in a long task: the error that ends the run, or 0. */
int marker_goes_on(struct marker *marker);

/* All that follows is for the time between two runs. */

/* For when blocks were removed. Old ones that only have pending objects go to that queue. */
void marker_queue_anew(struct marker *marker, enum marker_queue leftovers);

/* Queues the stale objects to be read again, and the failed targets. */
int marker_reread(struct marker *marker);

enum marker_checks {
	CHECKS_WATCHED,
	CHECKS_OLD, /* and the unchecked objects of old */
	CHECKS_ALL,
};

/* Queues objects to be compared with the heap, and read again if they differ. */
void marker_check(struct marker *marker, enum marker_checks checks);
int marker_uncheck_all(struct marker *marker);
int marker_watch(struct marker *marker, uint64_t address);

/*
 * Reads again each object that a check found to lead to a dead end, as a queue's head does once it
 * is consumed, until its successors are read in time.
 */
int marker_chase(struct marker *marker);

int64_t marker_young_objects(const struct marker *marker);

/* Whether objects wait to be read, and whether some of them have stale references. */
bool marker_has_pending(const struct marker *marker);
bool marker_has_stale(const struct marker *marker);
