/* SPDX-License-Identifier: MIT */
/* Which allocator a process uses and, if it is glibc's, where its memory is and how much is free.
 */
#pragma once

#include "model/events/malloc_state.h"
#include "user/linux/pagemap.h"
#include "user/native/range_list.h"

/* Start it zeroed, and keep it between readings of one process. */
struct malloc_reader {
	struct malloc_state state;
	/*
	 * Whether `ranges` is all of malloc's memory. If not (another allocator, or a glibc whose
	 * layout was not recognized), it is empty, and malloc's memory is among the unclaimed.
	 */
	bool has_ranges;
	struct range_list ranges; /* whole pages, in order, not overlapping */
	struct glibc *glibc;
};

/*
 * Cheap: fills in the ranges, and the first part of the state. `unclaimed` is the private anonymous
 * writable memory that is not known to be something else, `[heap]` included: whole pages, in order.
 * Of `pages`, only the descriptor and the page size are used.
 */
void malloc_find(struct malloc_reader *reader, struct process *process, const struct pagemap *pages,
		 const struct address_range *unclaimed, size_t count);

/* After malloc_find(): the rest of the state. `used` + `free` is what is resident of the ranges. */
void malloc_measure(struct malloc_reader *reader, struct process *process,
		    const struct pagemap *pages);

void malloc_reader_free(struct malloc_reader *reader);
