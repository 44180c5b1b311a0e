/* SPDX-License-Identifier: MIT */
/* A line for each collection and each other event, then the summary: as text or as JSON. */
#pragma once

#include "model/analysis/analysis.h"
#include "model/analysis/cycle_fold.h"
#include "user/output/stall_lines.h"

struct gc_lines {
	struct page page;
	bool json;
	bool summary_only;
	bool explain;
	bool samples; /* in JSON */
	int64_t min_pause_ns;
	int64_t rows; /* since the last heading */
	bool overflowing;
	bool pinned_noted;
	double leak_noted_s;
	bool look_warned; /* of the next collection */
	char warned_holder[PATH_BYTES];
	struct cycle_fold cycles;
	bool is_folded; /* the latest observation is a pause that its cycle's row will include */
	struct stall_lines stalls;
};

/* Call after the analysis has taken the observation. */
void gc_lines_take(struct gc_lines *lines, const struct observation *observation,
		   const struct analysis *analysis);
