/* SPDX-License-Identifier: MIT */
/* What a report on one run of a JVM is drawn from. */
#pragma once

#include "model/analysis/class_totals.h"
#include "model/analysis/evidence.h"

/* Start it zeroed, and free `classes`. */
struct report_state {
	struct analysis analysis;
	struct evidence evidence;
	struct class_totals classes;
	struct observation first;
	struct observation end;
	struct observation trigger; /* of a dump; else of type OBSERVED_JVM */
	struct loss first_loss;
};

/* An OBSERVED_JVM starts it afresh. */
void report_state_take(struct report_state *state, const struct observation *observation);
