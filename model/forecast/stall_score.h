/* SPDX-License-Identifier: MIT */
/* Scores the warnings of allocation stalls against the stalls that follow. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* A run of stalls ends with this many cycles that have none. */
#define STALL_RUN_GAP 3
/* A stall is seen when it ends, which may be several cycles after it began. */
#define STALL_SCORE_FORECASTS 64

struct stall_score {
	int64_t runs;
	int64_t runs_warned; /* by the last forecast before their first stall began */
	int64_t warnings;
	int64_t warnings_right; /* a thread was stalled before the next forecast */
};

struct scored_forecast {
	int64_t uptime_ns;
	bool warned;
	bool stalled;
};

/* Start it zeroed: forecast 0 stands for the time before the first. */
struct stall_scorer {
	struct stall_score score;
	int64_t latest;
	int64_t next_run; /* a stall that begins after this forecast or a later one starts a run */
	struct scored_forecast forecasts[STALL_SCORE_FORECASTS];
};

void stall_scorer_take_forecast(struct stall_scorer *scorer, int64_t uptime_ns, bool warned);

/* A stall that has just ended. With `began_ns` unknown, it began after the latest forecast. */
void stall_scorer_take_stall(struct stall_scorer *scorer, int64_t began_ns);

/* Counts from zero again. The latest forecast still holds. */
void stall_scorer_restart(struct stall_scorer *scorer);
