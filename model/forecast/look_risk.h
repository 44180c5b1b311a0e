/* SPDX-License-Identifier: MIT */
/* The probability that the next young collection fails, from what a look found in the heap. */
#pragma once

#include "model/forecast/projection.h"
#include "model/forecast/risk.h"

#define LOOK_LEVELS 8

/* Start it zeroed. */
struct look_risk {
	struct collection last; /* the latest young, mixed or full one */
	/* By kind of look, and by whether G1 may copy from old regions too */
	struct failure_bin bins[LOOK_KINDS][2][LOOK_LEVELS];
	int levels[LOOK_KINDS]; /* of the latest look of each kind, plus 1; or 0 */
	bool may_copy_old;
	float old_copied; /* an estimate of how much */
};

/* Learns from the collection that the looks were about; `gc` is NULL if that was lost. */
void look_risk_take(struct look_risk *look_risk, const struct jvm_identity *jvm,
		    const struct collection *gc);

void look_risk_assess(struct look_risk *look_risk, const struct risk *history,
		      const struct jvm_identity *jvm, const struct young_state *state,
		      const struct outlook *outlook, const struct average *average,
		      struct failure_risk *failure_risk);
