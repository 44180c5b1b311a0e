/* SPDX-License-Identifier: MIT */
/* A workload's survival curves and pause costs, with what it cannot show filled in by a guess. */
#pragma once

#include "model/tune/workload.h"

/* What a run cannot show: how long promoted objects live on, and what a pause's time goes to. */
enum guess {
	GUESS_LIKELY,
	GUESS_SHORT,
	GUESS_LONG,
	GUESSES,
};

struct cohort {
	double end;	       /* on the clock of allocation */
	float alive[AGES + 1]; /* at each age, had nothing been promoted */
	float live;	       /* all that is alive in the heap at its end */
	float pause_factor;    /* its pause, over the usual one for as many bytes */
};

struct lifetimes {
	const struct workload *workload;
	enum guess guess;
	const struct assumptions *assumed; /* by that guess */
	struct cohort *cohorts;
	double decay;	      /* past the ages seen, survival is the power law age^-decay */
	double near_exponent; /* the survivors of the last x bytes grow as x^this */
	double most_live;
	bool is_live_measured; /* by a trace or a full collection: else `most_live` is a guess */
	double pause_ns;       /* of a young collection that copies nothing */
	double copy_ns;	       /* a byte */
	double full_ns;	       /* a live byte */
	double cycle_ns;
	void *costs; /* what the collector's replay learns for itself */
};

/* False without memory. The caller frees `cohorts`. */
bool lifetimes_infer(struct lifetimes *lifetimes, const struct workload *workload,
		     enum guess guess);

/* Goes back in time from the end of an interval, adding up what is alive. */
struct history_cursor {
	const struct lifetimes *lifetimes;
	int64_t from;
	int64_t age; /* cohorts passed */
	double distance;
	double alive;
};

/* What is alive of the last `distance` bytes. Each call must look further than the last. */
double lifetimes_alive(struct history_cursor *cursor, double distance);
