/* SPDX-License-Identifier: MIT */
/* The probability that the next young collection fails, from what a look found in the heap. */
#pragma once

#include "model/forecast/projection.h"
#include "model/forecast/risk.h"

#define LOOK_LEVELS 8

/* Which old regions G1 may evacuate along with young. A look does not see into them. */
enum old_regions {
	OLD_NONE,
	OLD_MIXED,
	OLD_RETAINED, /* after their evacuation has failed */
	OLD_KINDS,
};

/* Start it zeroed. */
struct look_risk {
	struct collection last; /* the latest young, mixed or full one */
	struct failure_bin bins[LOOK_KINDS][OLD_KINDS][LOOK_LEVELS];
	int levels[LOOK_KINDS]; /* of the latest look of each kind, plus 1; or 0 */
	enum old_regions old_regions;
	float retained; /* what old has grown by in this run of failures */
};

/* Learns from the collection that the looks were about; `gc` is NULL if that was lost. */
void look_risk_take(struct look_risk *look_risk, const struct jvm_identity *jvm,
		    const struct collection *gc);

void look_risk_assess(struct look_risk *look_risk, const struct risk *history,
		      const struct jvm_identity *jvm, const struct young_state *state,
		      const struct outlook *outlook, const struct average *average,
		      struct failure_risk *failure_risk);
