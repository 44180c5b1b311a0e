/* SPDX-License-Identifier: MIT */
/* A run's promotion by holder, from a series of heap snapshots. */
#pragma once

#include "model/analysis/heap_summary.h"

/* What came into old gen between the previous snapshot and this one. */
struct promotion_window {
	int64_t bytes;
	int64_t latest_bytes;	    /* the size of the ranges of TENURE_LATEST */
	int64_t moving_collections; /* mixed or full, whose promotion is an estimate */
	int64_t latest_collections; /* that filled the latest ranges: more than one if they were
				       rapid */
};

struct promoted_holder {
	struct holder holder; /* as last seen */
	int64_t promoted;
	int64_t estimated; /* the part of it that no snapshot saw */
	int64_t held;	   /* the part that it still has */
	int64_t retained;
	int64_t first_retained;

	int64_t in_old;
	int64_t unwatched; /* the part of that which was not promoted during the run */
	double share;	   /* of what a collection promotes */
	bool turns_over;
	bool is_present; /* in the latest snapshot */
};

/* Start it zeroed, and free() the rows' items. */
struct promoted_holders {
	ARRAY(struct promoted_holder) rows; /* by promoted bytes, largest first */
	int64_t snapshots;
	int64_t promoted;
	int64_t unattributed;
	int64_t moving_collections;
};

/* The summary's holders have their `tenured` bytes. */
int promoted_holders_take(struct promoted_holders *totals, const struct heap_summary *summary,
			  const struct promotion_window *window);
