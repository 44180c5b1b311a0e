/* SPDX-License-Identifier: MIT */
/* The verdict on a run: its findings by their harm, their causes, and what remains in doubt. */
#pragma once

#include "model/analysis/findings.h"

enum health_state {
	HEALTH_PROBLEMS,
	HEALTH_HEALTHY,
	HEALTH_INCONCLUSIVE,
};

/* Why a run without a finding cannot be called healthy. */
enum health_doubt {
	DOUBT_NONE,
	DOUBT_NO_COLLECTIONS,
	DOUBT_PAUSES_UNKNOWN,
	DOUBT_OLD_ONLY_RISES,
	DOUBT_LIVE_DATA_RISES,
	DOUBT_OCCUPANCY_UNKNOWN,
	DOUBT_TOO_SHORT,
};

struct health {
	enum health_state state;
	enum health_doubt doubt; /* set when there are findings too */
	struct growth rise;	 /* of old, for the doubts about it */
	struct assessment assessments[FINDINGS];
	enum finding_id causes[FINDINGS]; /* the root cause of each, or NO_FINDING */
	enum finding_id ranked[FINDINGS]; /* those that were found, the most harmful first */
	int count;
};

void health_judge(struct health *health, const struct evidence *evidence,
		  const struct analysis *analysis);

static inline bool health_has(const struct health *health, enum finding_id id)
{
	return health->assessments[id].check == CHECK_FOUND;
}

extern const char *const health_state_names[];
