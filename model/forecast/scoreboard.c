// SPDX-License-Identifier: MIT
#include "model/forecast/scoreboard.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static void score_range(struct range_score *score, int64_t low, int64_t high, int64_t promoted)
{
	add_known(&score->width, high - low);
	add_known(&score->loss,
		  (high - low) / 20 + max64(low - promoted, 0) + max64(promoted - high, 0));
}

static void score_baseline_range(struct scoreboard *board, int64_t promoted)
{
	int64_t count = min64(board->seen, BASELINE_VALUES);
	int64_t low = board->recent[0];
	int64_t high = low;

	for (int64_t i = 1; i < count; i++) {
		low = min64(low, board->recent[i]);
		high = max64(high, board->recent[i]);
	}
	score_range(&board->baseline_range, low, high, promoted);
}

void scoreboard_take(struct scoreboard *board, const struct forecast *forecast,
		     const struct collection *gc)
{
	board->warnings += forecast->failure_risk.alarm != ALARM_NONE;
	if (gc->outcome == OUTCOME_FAILED) {
		board->failures++;
		board->failures_warned += forecast->failure_risk.alarm != ALARM_NONE;
	}
	if (gc->outcome != OUTCOME_OK || !known(gc->promoted))
		return;
	if (board->seen >= SCORE_WARM_UP && known(forecast->promoted)) {
		board->scored++;
		add_known(&board->our_error, llabs(gc->promoted - forecast->promoted));
		add_known(&board->jvm_error, llabs(gc->promoted - forecast->jvm_estimate));
		add_known(&board->last_value_error, llabs(gc->promoted - board->last_promoted));
		board->in_range += gc->promoted >= forecast->low && gc->promoted <= forecast->high;
		score_range(&board->range, forecast->low, forecast->high, gc->promoted);
		score_baseline_range(board, gc->promoted);
	}
	board->last_promoted = board->recent[board->seen++ % BASELINE_VALUES] = gc->promoted;
}

void scoreboard_restart(struct scoreboard *board)
{
	struct scoreboard fresh = { .seen = board->seen, .last_promoted = board->last_promoted };

	memcpy(fresh.recent, board->recent, sizeof(fresh.recent));
	*board = fresh;
}

double scoreboard_score(const struct scoreboard *board)
{
	return board->our_error ? (double)board->jvm_error / (double)board->our_error : NAN;
}
