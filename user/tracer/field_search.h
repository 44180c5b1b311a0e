/* SPDX-License-Identifier: MIT */
/*
 * A breadth-first search of a heap that reads equally many objects through each field, and then
 * twice as many. So it soon has all of each small structure, and a sample of each large one.
 */
#pragma once

#include "model/graph/key_table.h"
#include "user/tracer/heap_view.h"
#include "user/tracer/sought_objects.h"

#define NO_INDEX NO_VALUE
#define REFERRERS 3
#define MOST_WANTED 8

struct referrer {
	uint32_t node; /* or NO_INDEX */
	uint32_t slot;
};

struct search_node {
	uint64_t address;
	uint32_t class; /* NO_CLASS until it is read */
	uint32_t length;
	uint32_t field;	  /* that led to it first */
	uint32_t next;	  /* in its queue */
	uint32_t round;	  /* in which it was found or last read */
	uint32_t chunks;  /* of a long array, that were read */
	uint32_t scanned; /* of a long array: where the scan for sought objects goes on */
	uint32_t scanned_round;
	uint32_t referent; /* of a Reference; or NO_INDEX */
	/* Through different fields. The first is its parent, unless the search started from it. */
	struct referrer referrers[REFERRERS];
	bool is_young;
	bool is_queued;
	bool is_long;
	bool is_near;	    /* a sought object, so it was read out of turn and is no fair sample */
	bool is_inner_link; /* of a chain. Its parent is then the chain's first link. */
	bool is_changing;   /* it leads into young or to a long array, so each round reads it */
};

/* A field of one of the JDK's classes counts once for each other field that leads to it. */
struct search_field {
	uint32_t parent; /* a field; or NO_INDEX */
	uint32_t owner;	 /* the nearest field at or above it that is not the JDK's */
	uint32_t class;	 /* of the last object that it led to */
	uint32_t first;	 /* of the nodes that wait */
	uint32_t last;
	uint32_t turns;		 /* in this round */
	uint32_t unlimited_from; /* an allowance, from which its turns have no limit; or 0 */
	uint32_t found;
	uint32_t read;
	int64_t slots; /* of the long arrays whose elements it stands for */
	int64_t slots_read;
	bool is_favoured; /* it leads to a wanted class */
	bool is_runnable;
	bool is_recursive;
};

/* Start it zeroed. */
struct field_search {
	const struct heap_view *heap;
	bool stays_in_young;
	uint32_t round;
	uint32_t young_round;	      /* the first since young gen was last collected */
	int64_t moves;		      /* of the heap's epoch then */
	uint32_t allowance;	      /* of turns, for each field */
	uint32_t wanted[MOST_WANTED]; /* classes */
	size_t wanted_count;
	struct sought_objects sought;
	ARRAY(struct search_node) nodes;
	ARRAY(struct search_field) fields;
	ARRAY(uint32_t) runnable;
	size_t served; /* of `runnable` */
	struct key_table by_address;
	struct key_table by_key;
};

/* Leaves it zeroed. */
void field_search_free(struct field_search *search);

/* Drops what was found in young if that has moved, and keeps the rest: old must not have. */
int field_search_begin_round(struct field_search *search, const struct heap_view *heap);

/* Objects of one `group` share their turns below them. See search_field for `unlimited_from`. */
int field_search_start(struct field_search *search, uint64_t address, uint32_t group,
		       uint32_t unlimited_from);

/* Until each field has had its turns. -ETIMEDOUT: the thread's CPU clock has reached that. */
int field_search_run(struct field_search *search, int64_t deadline_ns);

/* Doubles the turns. -ENOENT: nothing is left to read, or the search has its greatest size. */
int field_search_widen(struct field_search *search);

/*
 * An object usually lies near the one that refers to it. This scans the long arrays that lead to a
 * wanted class for elements near a sought object, which the next run reads first.
 */
int field_search_seek(struct field_search *search, int64_t deadline_ns);

/* NO_INDEX unless it has been found. */
uint32_t field_search_find(const struct field_search *search, uint64_t address);

static inline bool field_search_is_current(const struct field_search *search, uint32_t node)
{
	return node != NO_INDEX && (!search->nodes.items[node].is_young ||
				    search->nodes.items[node].round >= search->young_round);
}

/* How many objects a field leads to, for each one that was read. */
double field_search_scale(const struct field_search *search, uint32_t index);
