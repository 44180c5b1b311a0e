/* SPDX-License-Identifier: MIT */
/* Lines that both styles of log word alike: ages, heap descriptions, free lists, safepoints. */
#pragma once

#include "user/gclog/jvm_run.h"

struct details {
	bool after;	 /* the heap is being described after the collection, not before it */
	bool free_lists; /* old's statistics come next; a second set is of the permanent space */
};

/* Returns whether the line was one of them. It goes into `record`. */
bool details_take(struct details *details, struct run *run, struct gc_record *record,
		  const char *line);

/* The same, for the line that ends a safepoint, which the caller must date. */
bool details_is_safepoint(const char *line);
void details_take_safepoint(struct run *run, struct stamp stamp, const char *line);
