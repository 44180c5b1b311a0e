/* SPDX-License-Identifier: MIT */
/* How fast eden fills, from polls of its state. No I/O and no clock. */
#pragma once

#include "model/events/lookahead.h"

#define FILL_POINTS 16

/* When eden was first seen to hold that much. */
struct fill_point {
	int64_t at_ns;
	int64_t eden;
};

struct eden_pace {
	struct young_state state; /* the latest */
	int64_t polled_ns;
	bool is_collecting;
	int64_t began_ns; /* of this interval, moved on by the pauses that were seen */
	struct fill_point points[FILL_POINTS]; /* of this interval, the latest first */
	int point_count;
	int64_t rate;	       /* of allocation, lately; bytes a second */
	int64_t peak_rate;     /* with exponential decay, as is the next */
	int64_t usual_fill_ns; /* UNKNOWN until a collection has been seen */
};

void eden_pace_init(struct eden_pace *pace);

/* NULL: a collection is running. Returns whether a new interval between collections has begun. */
bool eden_pace_take(struct eden_pace *pace, const struct jvm_identity *jvm,
		    const struct young_state *state, int64_t now_ns);

static inline int64_t eden_pace_empty(const struct eden_pace *pace)
{
	return max64(pace->state.eden_limit - pace->state.used.eden, 0);
}

/* How long ago eden was last seen to grow. */
static inline int64_t eden_pace_still_ns(const struct eden_pace *pace)
{
	return pace->polled_ns - pace->points[0].at_ns;
}

/* The usual length of an interval, or this one's so far if that is more. */
static inline int64_t eden_pace_fill_ns(const struct eden_pace *pace)
{
	return max64(known_or(pace->usual_fill_ns, SECOND), pace->polled_ns - pace->began_ns);
}

/* Rises at once, and falls by a quarter of the difference. */
static inline int64_t follow_peak(int64_t usual, int64_t latest)
{
	return max64(latest, usual - (usual - latest) / 4);
}
