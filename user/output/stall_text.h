/* SPDX-License-Identifier: MIT */
/* Allocation stalls in words. A total is empty if nothing is known. */
#pragma once

#include "model/analysis/stall_totals.h"
#include "user/output/field.h"

/* "1.20s in all, the longest 80ms" */
struct sentence stall_text_time(const struct stall_totals *stalls, bool sees_all);

/* "web-3 (500ms), web-1 (320ms) and 6 other threads": what fits in `columns`, or else one. */
struct sentence stall_text_threads(const struct stall_totals *stalls, int columns);

/* "ALLOCATION STALL: web-3 waited 80ms for the collector to free memory" */
struct sentence stall_text_one(const struct stall *stall);
