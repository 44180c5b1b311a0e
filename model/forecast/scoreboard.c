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

static void score_baselines(struct scoreboard *board, int64_t promoted)
{
	int64_t last = board->recent[(board->seen - 1) % BASELINE_VALUES];
	int64_t low = last;
	int64_t high = last;

	for (int64_t i = 0; i < min64(board->seen, BASELINE_VALUES); i++) {
		low = min64(low, board->recent[i]);
		high = max64(high, board->recent[i]);
	}
	add_known(&board->last_value_error, llabs(promoted - last));
	score_range(&board->baseline_range, low, high, promoted);
}

void scoreboard_take(struct scoreboard *board, const struct forecast *forecast,
		     const struct collection *gc)
{
	bool warned = forecast->was_warned || forecast->failure_risk.alarm != ALARM_NONE;

	board->warnings += warned;
	if (gc->outcome == OUTCOME_FAILED) {
		board->failures++;
		board->failures_warned += warned;
	}
	if (gc->outcome != OUTCOME_OK || !known(gc->promoted))
		return;
	if (board->seen >= SCORE_WARM_UP && known(forecast->promoted)) {
		board->scored++;
		add_known(&board->our_error, llabs(gc->promoted - forecast->promoted));
		add_known(&board->jvm_error, llabs(gc->promoted - forecast->jvm_estimate));
		board->in_range += gc->promoted >= forecast->low && gc->promoted <= forecast->high;
		score_range(&board->range, forecast->low, forecast->high, gc->promoted);
		score_baselines(board, gc->promoted);
	}
	board->recent[board->seen++ % BASELINE_VALUES] = gc->promoted;
}

void scoreboard_restart(struct scoreboard *board)
{
	struct scoreboard fresh = { .seen = board->seen };

	memcpy(fresh.recent, board->recent, sizeof(fresh.recent));
	*board = fresh;
}

double scoreboard_score(const struct scoreboard *board)
{
	return board->our_error ? (double)board->jvm_error / (double)board->our_error : NAN;
}
