/* SPDX-License-Identifier: MIT */
/* Whether a run's live data was measured and has settled, so that a heap can be sized for it. */
#pragma once

#include "model/analysis/report_state.h"

/* MarkSweepAlwaysCompactCount: one in so many of Serial's full collections leaves no dead space. */
#define COMPACTION_PERIOD 4

enum live_state {
	LIVE_STEADY,
	LIVE_UNMEASURED, /* or only once or early, and old has held more since */
	LIVE_RISING,
	LIVE_LEAKS,
	LIVE_EXCEEDS_HEAP, /* the JVM ran out of memory */
};

struct live_verdict {
	enum live_state state;
	int64_t most;	   /* that a trace or a full collection found, or UNKNOWN */
	int64_t humongous; /* a part of `most` */
	bool old_rises;
	struct growth growth;	 /* of live data that rises or leaks; else of old, if that rises */
	const char *why_partial; /* the trend's */
};

struct live_trend {
	struct trend sizes;   /* without humongous objects, which come and go in large steps */
	int64_t most_traced;  /* these too */
	int64_t most_in_full; /* less the dead space that it may have left */
	int64_t fulls[COMPACTION_PERIOD];
	int64_t full_count;
	int64_t most_humongous;
	char why_partial[sizeof(((struct live_set *)0)->why)]; /* of the last trace that failed */
};

static inline bool live_trend_rises(enum live_state state)
{
	return state == LIVE_RISING || state == LIVE_LEAKS;
}

/* Keeps the sizes that traces and full collections found. A JVM starts it afresh. */
void live_trend_take(struct live_trend *trend, const struct observation *observation,
		     const struct jvm_identity *jvm);

struct live_verdict live_trend_judge(const struct live_trend *trend,
				     const struct report_state *report);
