// SPDX-License-Identifier: MIT
#include "tests/unit/unit.h"

#include <math.h>

#include "tests/unit/play.h"

#define SERIAL "jdk 17\nflags -XX:+UseSerialGC -Xmn10M -XX:MaxTenuringThreshold=3 "

static struct analysis analysis;

TEST(a_cohort_is_predicted_when_it_comes_due)
{
	assert_int_equal(play(SERIAL "-Xmx90M\nrepeat 8\nkeep a 1K x300\ngarbage 40M\nkeep b 1K "
				     "x90\ngarbage 48M\nend\n"),
			 0);
	for (int i = 1; i < played.count; i++)
		assert_in_range(played.verdicts[i].predicted + KB, played.gcs[i].promoted,
				played.gcs[i].promoted + 2 * KB);
	assert_true(played.analysis.board.jvm_error > MB);
}

#define RUNS_OUT                                                                                   \
	"-XX:SurvivorRatio=2 -XX:TargetSurvivorRatio=90\nrepeat 35\nkeep old 250K\ngarbage "       \
	"25M\nend\nkeep b 2000K\ngarbage 30M\n"

TEST(failure_is_warned_of_just_before_it_comes)
{
	int warnings = 0;

	assert_int_equal(play(SERIAL "-Xmx20M " RUNS_OUT), 0);
	assert_int_equal(played.analysis.board.failures, 1);
	assert_int_equal(played.analysis.board.failures_warned, 1);
	for (int i = 20; i < played.count && played.gcs[i].outcome != OUTCOME_FAILED; i++)
		warnings += played.forecasts[i].failure_risk.alarm != ALARM_NONE;
	assert_int_equal(warnings, 1);
}

TEST(no_alarm_while_old_can_still_grow)
{
	assert_int_equal(play(SERIAL "-Xms20M -Xmx200M " RUNS_OUT), 0);
	assert_int_equal(played.analysis.board.warnings, 0);
}

TEST(exposure_is_shown_without_an_alarm)
{
	assert_int_equal(play(SERIAL "-Xmx20M\nkeep a 7M\ngarbage 400M\n"), 0);

	const struct failure_risk *failure_risk = &played.analysis.forecast.failure_risk;

	/* 3M free in old and 1M of survivor space, for an eden of 8M. */
	assert_true(fabs(failure_risk->exposure - 0.5) < 0.01);
	assert_true(!failure_risk->alarm && failure_risk->p_failure < 0.01);
}

static void begin(void)
{
	struct observation first = { OBSERVED_JVM };

	jvm_identity_init(&first.jvm);
	first.jvm.collector = COLLECTOR_SERIAL;
	analysis_take(&analysis, &first);
}

static void collect(enum gc_kind kind, int64_t second, int64_t old, int64_t promoted)
{
	struct observation observation = { OBSERVED_GC, .uptime_ns = second * SECOND };

	collection_init(&observation.gc, kind);
	observation.gc.outcome = kind == GC_YOUNG ? OUTCOME_OK : OUTCOME_NONE;
	observation.gc.promoted = promoted;
	observation.gc.after.old = observation.gc.after.heap = old;
	observation.gc.capacity.old = observation.gc.old_max = 1000 * MB;
	analysis_take(&analysis, &observation);
}

TEST(range_holds_nine_times_in_ten_whatever_the_noise)
{
	uint64_t seed = 3;

	for (int power = 1; power <= 9; power += 4) {
		begin();
		for (int i = 0; i < 3000; i++)
			collect(GC_YOUNG, i, 0,
				MB + (int64_t)(MB * pow((double)(next_random(&seed) % 1000) / 1000,
							power)));
		assert_in_range(100 * analysis.board.in_range / analysis.board.scored, 87, 93);
		assert_true(scoreboard_score(&analysis.board) > 0.97);
	}
}

TEST(slow_leak_gets_hours_of_notice)
{
	uint64_t seed = 5;

	/* 200M live, 20M more an hour, and a full collection every ten minutes. */
	begin();
	for (int64_t second = 0; second <= 10 * 3600; second += 600)
		collect(GC_FULL, second,
			200 * MB + second * 20 * MB / 3600 +
				(int64_t)(next_random(&seed) % (10 * MB)),
			UNKNOWN);
	assert_in_range((int64_t)analysis.forecast.exhausted_in_s / 3600, 27, 34);
}

TEST(noise_and_a_cache_that_has_filled_are_no_leak)
{
	uint64_t seed = 9;

	begin();
	for (int i = 0; i < 5000; i++) {
		collect(GC_FULL, i,
			(int64_t)(500 * MB * (1 - exp(-i / 4.0))) +
				(int64_t)(next_random(&seed) % (40 * MB)),
			UNKNOWN);
		assert_true(i < 12 || isnan(analysis.forecast.exhausted_in_s));
	}
}
