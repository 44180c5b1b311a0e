/* SPDX-License-Identifier: MIT */
/* Predicts a workload's collections and pauses under other flags, with ranges. */
#pragma once

#include "model/tune/replay.h"

#define LEAST_INTERVALS 10
/* As a change of -Xmn, it leaves the size of young to G1. */
#define DEFAULT_YOUNG 0
/* How far young may be from the run's, as a factor. */
#define MOST_SHRINKING 16
#define MOST_GROWTH 128

struct range {
	int64_t likely;
	int64_t low;
	int64_t high;
};

/* Why ranges are wider than usual. */
enum doubt {
	DOUBT_FEW_COLLECTIONS = 1,
	DOUBT_NO_AGES = 2,
	DOUBT_FAR = 4,
	DOUBT_ADAPTIVE = 8,
	DOUBT_LIVE_UNSEEN = 16,
	DOUBT_GAPS = 32,
	DOUBT_UNEXPLAINED = 64,
	DOUBT_MARKING = 128,
	DOUBT_FAILURES_UNSEEN = 256,
	DOUBT_UNTRACED = 512,
	DOUBT_MAY_RUN_OUT = 1024,
	DOUBT_TRACING = 2048,
};

struct what_if {
	struct candidate_heap heap;
	struct range figures[FIGURES];
	struct replayed guesses[GUESSES];
	unsigned doubts;
	bool runs_out;	  /* in the likely replay: then there are no figures */
	bool may_run_out; /* in any of them */
};

struct tuner {
	const struct workload *workload;
	struct lifetimes lifetimes[GUESSES];
	struct candidate_heap recorded;
	struct settings settings;    /* that lead to it */
	double unexplained[FIGURES]; /* observed, less what the unchanged replay gives */
	struct what_if unchanged;
};

/* These return NULL, or why there is no answer. */
const char *tuner_open(struct tuner *tuner, const struct workload *workload);
void tuner_close(struct tuner *tuner);

/* Whether G1 moved its marking threshold by itself. */
bool tuner_adapts_marking(const struct tuner *tuner);

/* Whether a flag bounded the size of G1's young generation. */
bool tuner_fixes_young(const struct tuner *tuner);

/* The run's own heap, with what `changes` sets. */
const char *tuner_heap(const struct tuner *tuner, const struct settings *changes,
		       struct candidate_heap *heap);

void what_if_observed(struct what_if *what_if, const struct tuner *tuner);

/* Gives up, as if out of memory, once pauses add up to `most_pause_ns`. */
void what_if_make(struct what_if *what_if, const struct tuner *tuner,
		  const struct candidate_heap *heap, double most_pause_ns);
