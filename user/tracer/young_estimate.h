/* SPDX-License-Identifier: MIT */
/* The live bytes of young gen: all are marked if there is time, and otherwise a random sample. */
#pragma once

#include "user/tracer/young_marker.h"

/* Start it zeroed, and free() the items of `by_entry`. */
struct young_estimate {
	struct young_tally live;
	double variance;
	bool is_lower_bound;
	ARRAY(double) by_entry; /* the bytes that were first reached through each */
};

/*
 * Roots are entries with no object, and those of threads come last, from `first_local` on. The
 * deadline is on the thread's CPU clock.
 */
int young_estimate_make(struct young_pages *pages, const struct old_references *entries,
			size_t first_local, int64_t deadline_ns, struct young_estimate *estimate);
