/* SPDX-License-Identifier: MIT */
/* What recent collections promoted, and how much of it traces of the heap found alive later. */
#pragma once

#include "model/events/live_set.h"

/* Twice the collections that an object can spend in the largest young generation of a replay. */
#define RECENT_PROMOTIONS 4096
#define MOST_TRACED_PROMOTIONS 2048

/* Ages are in bytes allocated since the middle of a cohort. */
struct promoted_bytes {
	double bytes;
	double due;	/* entered the collection at the tenuring threshold or above */
	double due_age; /* their mean age at the collection before */
	double eden;
	bool overflowed; /* then it is not known how much of `bytes` comes from `due` */
};

/* The sum of some consecutive promotions, as a trace found it. */
struct traced_promotion {
	double bytes;
	double tenured; /* is known to have been due */
	double hidden;	/* was due in collections that overflowed */
	double due_age;
	double eden;
	double waited; /* bytes allocated between promotion and the trace's end */
	double during; /* the part of `waited` in which the trace ran, and could find them */
	double alive;
	double clock; /* at the promotion */
};

/* Start it zeroed. */
struct promotions {
	struct recent_promotion {
		struct promoted_bytes promotion;
		int64_t uptime_ns; /* the middle of the pause */
		double clock;	   /* bytes allocated in eden */
	} recent[RECENT_PROMOTIONS];
	int64_t collections;
	struct traced_promotion traced[MOST_TRACED_PROMOTIONS]; /* an even sample of `offered` */
	int64_t offered;
	int64_t traces; /* that had a cohort */
};

/* For each collection that empties eden, whether or not it promotes. */
void promotions_take(struct promotions *promotions, struct promoted_bytes promotion,
		     int64_t uptime_ns, double clock);

/* The clock of allocation at a recent time. */
double promotions_clock_at(const struct promotions *promotions, int64_t uptime_ns);

/* The trace ran from one reading of that clock to another. */
void promotions_take_trace(struct promotions *promotions, const struct live_set *set, double began,
			   double ended);

static inline int64_t promotions_traced(const struct promotions *promotions)
{
	return min64(promotions->offered, MOST_TRACED_PROMOTIONS);
}
