/* SPDX-License-Identifier: MIT */
/* Looks for better flags. */
#pragma once

#include "model/tune/room.h"

/* With less of the time in pauses, there is nothing to gain. */
#define GOOD_PERCENT 1

enum goal {
	GOAL_THROUGHPUT, /* the least time in pauses */
	GOAL_PAUSE,	 /* the shortest worst pause */
};

struct proposal {
	bool is_found;
	struct settings changes; /* against the run's own flags */
	struct what_if what_if;	 /* if none is found, of those */
};

void search_propose_no_change(struct proposal *proposal, const struct tuner *tuner);

/* Proposes only flags that gain under each guess. An UNKNOWN `max_heap` is the run's. */
void search_best(struct proposal *proposal, const struct tuner *tuner, enum goal goal,
		 int64_t max_heap);

/* The same for the least time in pauses, among the flags that meet `needs`. */
void search_meeting(struct proposal *proposal, const struct tuner *tuner, struct needs needs);

/* The share of a figure that other flags save, at the likeliest. A loss is negative. */
double search_gain(const struct tuner *tuner, const struct what_if *what_if, enum figure figure);

/* Whether other flags clearly lower a count, or promotion. False for a time. */
bool search_lessens(const struct tuner *tuner, const struct what_if *what_if, enum figure figure);

/* Whether the run's pauses are too short or too rare for other flags to matter. */
bool search_has_nothing_to_gain(const struct tuner *tuner, enum goal goal);

/* Up to two or three digits, as a person would write it. */
int64_t search_round_size(double bytes, int64_t least_step);

static inline enum figure goal_figure(enum goal goal)
{
	return goal == GOAL_PAUSE ? FIGURE_WORST_NS : FIGURE_PAUSE_NS;
}
