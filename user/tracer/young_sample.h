/* SPDX-License-Identifier: MIT */
/* Marks units of work in random order until the time is up, and takes the rest to be like them. */
#pragma once

#include "user/tracer/young_estimate.h"

enum unit_kind {
	UNIT_DEFERRED, /* the deferred objects between two places in one granule */
	UNIT_FENCED,   /* those of a granule, and what they lead to within it */
	UNIT_LINKS,    /* likewise, whatever looks like a link of the marker's chain */
	UNIT_ENTRIES,  /* a run of references from sampled cards */
};

struct young_unit {
	uint64_t first; /* a place, or an index */
	uint64_t end;
	float weight; /* how many units it stands for */
};

/* Units that were marked together. */
struct young_batch {
	double weight;
	double size; /* its units; or the deferred objects that they had or led to */
	uint32_t entry;
	struct young_tally found;
};

/* Set the first three, and the rest to zero. */
struct young_sample {
	struct young_marker *marker;
	struct young_estimate *estimate;
	unsigned short random[3];

	enum unit_kind kind;
	ARRAY(struct young_unit) units;
	ARRAY(struct young_batch) batches;
};

void young_sample_free(struct young_sample *sample);

void young_sample_begin(struct young_sample *sample, enum unit_kind kind);
/* False without memory. */
bool young_sample_add(struct young_sample *sample, struct young_unit unit);

/*
 * Adds to the estimate. Of what unmarked units would find, only the share `novelty` counts.
 * -ETIME: one unit led to so much that it was not finished, and only what was marked is added.
 */
int young_sample_run(struct young_sample *sample, int64_t deadline_ns, double novelty);

/* That share of the way from now to a time on the thread's CPU clock. */
int64_t young_sample_part_way_ns(int64_t deadline_ns, double share);
