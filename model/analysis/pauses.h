/* SPDX-License-Identifier: MIT */
/* Symptoms in time: long pauses, and the part of a run in which pauses took the most. */
#pragma once

#include "model/analysis/analysis.h"
#include "model/analysis/period.h"

#define LONG_PAUSE_NS SECOND
#define HIGH_GC_PERCENT 10

/* One safepoint, with the collections that ran in it. */
struct pause {
	struct instant begin;
	int64_t gc_ns;
	struct collection longest;  /* of those; `pause_ns` is 0 if none was long */
	enum reason reason;	    /* for it, if it was a full one */
	struct safepoint safepoint; /* `stopped_ns` is 0 if the source reported none */
};

/* Consecutive pauses. */
struct stretch {
	struct occurrences pauses;
	int64_t fulls;
};

/* Start it zeroed. */
struct pauses {
	struct occurrences long_ones;
	struct pause worst;
	struct pause current;
	struct occurrences by_kind[GC_KINDS];
	int64_t unmeasured; /* collections, lost ones too, whose pause is not known */

	/* The stretch furthest over HIGH_GC_PERCENT, by Kadane's maximum subarray algorithm */
	struct stretch busiest;
	struct stretch candidate;
};

/* After the analysis has taken the observation. */
void pauses_take(struct pauses *pauses, const struct observation *observation,
		 const struct analysis *analysis);

static inline int64_t pause_length_ns(const struct pause *pause)
{
	return max64(pause->gc_ns, pause->safepoint.stopped_ns);
}

/* From the start of its first pause to the end of its last. */
static inline int64_t stretch_length_ns(const struct stretch *stretch)
{
	return max64(period_length_ns(stretch->pauses.period), stretch->pauses.total_ns);
}
