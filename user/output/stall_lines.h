/* SPDX-License-Identifier: MIT */
/* In text, one line for all the allocation stalls of a cycle. */
#pragma once

#include "model/analysis/stall_totals.h"
#include "user/output/table.h"

/* A stall waits this long for its cycle's end, or twice this if the source is silent. */
#define STALL_LINES_DELAY_NS SECOND

/* Start it zeroed. */
struct stall_lines {
	struct stall_totals unsaid;
	struct observation first; /* of those */
	int ticks;		  /* since then */
};

/* Takes each observation before its own line is printed. */
void stall_lines_take(struct stall_lines *lines, const struct page *page,
		      const struct observation *observation);

/* Every STALL_LINES_DELAY_NS, for a source that may fall silent. */
void stall_lines_tick(struct stall_lines *lines, const struct page *page);
