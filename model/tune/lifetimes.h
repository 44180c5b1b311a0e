/* SPDX-License-Identifier: MIT */
/* A workload's survival, live data and pause costs, with what it cannot show filled in. */
#pragma once

#include "model/tune/survival_curve.h"
#include "model/tune/young_costs.h"

/* The likeliest reading of what a run cannot show, and the two extremes that its data allow. */
enum guess {
	GUESS_LIKELY,
	GUESS_SHORT, /* an object dies as soon as it is out of sight */
	GUESS_LONG,  /* it lives on, as far as old's occupancy and the live sizes permit */
	GUESSES,
};

struct cohort {
	double end;	       /* on the clock of allocation */
	float alive[AGES + 1]; /* at each age, had nothing been promoted */
	float lasting;	       /* the part of them that the curve does not apply to */
	float hazard;	       /* the curve's cumulative one, at the last of those ages */
	float live;	       /* all that is alive in the heap at its end */
};

struct lifetimes {
	const struct workload *workload;
	struct workload
		*own; /* the same: the run's, with ages and pauses as this guess reads them */
	enum guess guess;
	const struct assumptions *assumed; /* by that guess */
	struct cohort *cohorts;
	struct survival_curve curve;
	/* Eden's survivors: a share that is spread evenly, and the rest with an exponential age. */
	double even_share;
	double near_hazard;   /* of that rest, over one eden */
	double largest_burst; /* the most that is `lasting` in one cohort */
	double most_live;
	bool is_live_measured; /* by a trace or a full collection: else `most_live` is a guess */
	struct young_costs young_costs;
	double full_ns; /* a live byte */
	double cycle_ns;
	void *costs; /* what the collector's replay learns for itself */
};

/* False without memory. It is to be freed either way. */
bool lifetimes_infer(struct lifetimes *lifetimes, const struct workload *workload,
		     enum guess guess);
void lifetimes_free(struct lifetimes *lifetimes);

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
