// SPDX-License-Identifier: MIT
#include "model/scoreboard.h"

#include <math.h>
#include <stdlib.h>

void scoreboard_take(struct scoreboard *board, const struct forecast *forecast,
		     const struct collection *gc)
{
	board->warnings += forecast->danger.alarm != ALARM_NONE;
	if (gc->outcome == OUTCOME_FAILED) {
		board->failures++;
		board->failures_warned += forecast->danger.alarm != ALARM_NONE;
	}
	if (gc->outcome != OUTCOME_OK || !known(gc->promoted))
		return;
	if (++board->seen > SCORE_WARM_UP && known(forecast->promoted)) {
		board->scored++;
		tally(&board->our_error, llabs(gc->promoted - forecast->promoted));
		tally(&board->jvm_error, llabs(gc->promoted - forecast->jvm_estimate));
		tally(&board->last_value_error, llabs(gc->promoted - board->last_promoted));
		board->in_range += gc->promoted >= forecast->low && gc->promoted <= forecast->high;
	}
	board->last_promoted = gc->promoted;
}

double scoreboard_score(const struct scoreboard *board)
{
	return board->our_error ? (double)board->jvm_error / (double)board->our_error : NAN;
}
