// SPDX-License-Identifier: MIT
/* tune's replays. */
#include "tests/unit/unit.h"

#include "tests/unit/tune_run.h"

TEST(a_run_that_its_replay_does_not_reproduce_gets_no_answer)
{
	take_run(SERIAL, MIXED_LIFETIMES);
	workload.totals.pause_ns *= 5;
	assert_non_null(strstr(tuner_open(&tuner, &workload) ?: "", "does not reproduce"));
	finish();
}
