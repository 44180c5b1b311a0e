/* SPDX-License-Identifier: MIT */
/*
 * How much of a JVM, and of its Java heap, is in physical memory. What is committed need never have
 * been touched. Each page counts once, however often it is mapped, and huge pages count too.
 */
#pragma once

#include "user/hotspot/jvm.h"

struct resident_size {
	int64_t total;
	int64_t heap;
};

/* The latest look at the JVM's pages. Start it zeroed. */
struct resident {
	bool is_thorough; /* the caller's choice: ZGC's views are compared page by page */
	bool is_measured;
	int64_t at_resident; /* the process's, at the time */
	int64_t next_ns;     /* it is not repeated sooner */
	int64_t outside;     /* the heap */
	int64_t heap_limit;  /* what was mapped of the heap */
	double views;	     /* ZGC: how often a resident page of the heap was mapped, on average */
};

/* Looks at the pages again only when the process's resident size has moved. */
struct resident_size resident_read(struct resident *resident, const struct jvm *jvm,
				   const struct process_status *status, int64_t committed);

/* The total alone, which for most collectors costs nothing. */
int64_t resident_total(const struct jvm *jvm, const struct process_status *status,
		       int64_t committed);
