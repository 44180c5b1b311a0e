/* SPDX-License-Identifier: MIT */
/* The forecast of allocation stalls as plain sentences. Each is empty if there is nothing to say.
 */
#pragma once

#include "model/forecast/stall_risk.h"
#include "user/output/field.h"

/* The risk of a stall in the next cycle, with the rate, the cycle's length and the free memory. */
struct sentence explain_stall_risk(const struct stall_risk *risk);

/* The same in half a line. */
struct sentence explain_stall_outlook(const struct stall_risk *risk);

/* The runs of stalls that were warned of, and the false alarms. */
struct sentence explain_stall_score(const struct stall_score *score);
