/* SPDX-License-Identifier: MIT */
/* What top keeps of one JVM's observations. */
#pragma once

#include "model/analysis/analysis.h"
#include "model/analysis/cycle_fold.h"
#include "model/analysis/thread_row.h"
#include "model/array.h"

#define TOP_STATE_COLLECTIONS 16
#define TOP_STATE_HISTORY 256

struct top_state_collection {
	struct observation observation;
	struct gc_result gc_result;
};

struct thread_rows {
	ARRAY(struct thread_row);
};

/* Start it zeroed. */
struct top_state {
	struct analysis analysis;
	struct observation sample;
	struct observation memory;   /* the latest; see top_state_memory() */
	struct limits limits_before; /* those of the sample before it */
	int64_t samples;
	int64_t history[TOP_STATE_HISTORY]; /* old in use, by sample */
	struct top_state_collection recent[TOP_STATE_COLLECTIONS];
	int64_t collections; /* rows of those, so far */
	struct cycle_fold cycles;
	struct age_table ages;
	int64_t threshold;
	struct observation anomaly; /* the latest; of type OBSERVED_JVM while there is none */
	struct held failure_held;   /* before the latest failure */
	bool ended;
	struct thread_rows threads;
	struct thread_rows arriving; /* those of the next sample, which comes after them */
};

void top_state_take(struct top_state *top, const struct observation *observation);
void top_state_free(struct top_state *top);

/* The parts that came with the latest sample, or NULL. */
const struct memory_parts *top_state_memory(const struct top_state *top);

/* Frees what `to` held. */
void top_state_copy(struct top_state *to, const struct top_state *from);

/* One row for each pool of threads whose names differ only in their last number. */
void top_state_fold(const struct thread_rows *threads, struct thread_rows *pools);
