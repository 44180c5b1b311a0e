/* SPDX-License-Identifier: MIT */
/* Marks every live object of young gen, a batch of pages at a time, and keeps only their sum. */
#pragma once

#include "user/tracer/old_to_young.h"
#include "user/tracer/young_pages.h"

/* Weights are ignored. At the deadline, on the thread's CPU clock, the tally is a lower bound. */
int young_marker_run(struct young_pages *pages, const struct old_references *entries,
		     int64_t deadline_ns, struct young_tally *tally);
