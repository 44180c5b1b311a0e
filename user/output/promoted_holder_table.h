/* SPDX-License-Identifier: MIT */
/* Promotion by holder, as a table and as JSON. */
#pragma once

#include "model/analysis/promoted_holders.h"
#include "user/output/class_tables.h"

struct promoted_holder_report {
	struct promoted_holders totals;
	int64_t dropped; /* snapshots */
	int64_t partial;
	int64_t unread;	    /* bytes, promoted after the last snapshot */
	int64_t elapsed_ns; /* from the start to the last snapshot */
};

/* When the report has just taken it. */
void promoted_holder_table_print_snapshot(const struct class_tables_view *view,
					  const struct heap_summary *summary,
					  const struct promotion_window *window);

void promoted_holder_table_print(const struct class_tables_view *view,
				 const struct promoted_holder_report *report,
				 const struct observation *end);
