// SPDX-License-Identifier: MIT
#include "tests/unit/unit.h"

#include "model/analysis/series.h"
#include "user/output/run_report.h"

static const char *findings_with(int64_t swapped, int64_t faults, enum ending_kind ending)
{
	static char ids[256];
	struct run_report *report = run_report_create();
	struct observation jvm = { OBSERVED_JVM };
	struct observation gc = { OBSERVED_GC, .uptime_ns = 5 * SECOND };
	struct observation sample = { OBSERVED_SAMPLE,
				      .sample = { .resident = MB, .limits = no_limits } };

	jvm_identity_init(&jvm.jvm);
	collection_init(&gc.gc, GC_YOUNG);
	gc.gc.pause_ns = 800 * MILLISECOND;
	run_report_take(report, &jvm);
	run_report_take(report, &sample);
	run_report_take(report, &gc);
	sample.sample.swapped = swapped;
	sample.sample.major_faults = faults;
	run_report_take(report, &sample);
	run_report_take(report, &(struct observation){ OBSERVED_END, .end = { ending, 9 } });
	ids[0] = 0;
	for (int i = 0; i < report->diagnosis.count; i++)
		snprintf(strchr(ids, 0), 32, "%s ", report->diagnosis.findings[i].id);
	run_report_free(report);
	return ids;
}

TEST(swap_is_blamed_only_when_a_pause_came_with_faults)
{
	assert_string_equal(findings_with(GB, 5000, ENDING_RUNNING), "swap ");
	assert_string_equal(findings_with(GB, 0, ENDING_RUNNING), "");
	assert_string_equal(findings_with(0, 5000, ENDING_RUNNING), "");
}

TEST(an_end_that_may_be_a_kill_is_never_healthy)
{
	assert_string_equal(findings_with(0, 0, ENDING_GONE), "killed ");
	assert_string_equal(findings_with(0, 0, ENDING_CUT_OFF), "cut_off ");
}

TEST(merged_points_keep_every_extreme)
{
	static const enum keep keeps[SERIES_COLUMNS] = { KEEP_MOST, KEEP_LEAST };
	struct point points[16];

	for (int64_t spike = 0; spike < 300; spike++) {
		struct series series = { keeps, points, COUNT(points) };
		int found = 0;

		for (int64_t i = 0; i < 300; i++)
			series_add(&series, &(struct point){ i,
							     i,
							     { i == spike ? 9 : UNKNOWN,
							       i == spike ? 1
							       : i % 2	  ? 5
									  : UNKNOWN } });
		for (int64_t i = 0; i < series.count; i++)
			found += points[i].values[0] == 9 && points[i].values[1] == 1 &&
				 points[i].first_ns <= spike && spike <= points[i].last_ns;
		assert_int_equal(found, 1);
	}
}

RUN_TESTS(T(swap_is_blamed_only_when_a_pause_came_with_faults),
	  T(an_end_that_may_be_a_kill_is_never_healthy), T(merged_points_keep_every_extreme))
