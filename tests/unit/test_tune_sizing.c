// SPDX-License-Identifier: MIT
/* What tune concludes about live data, the smallest heap, containers and collectors. */
#include "tests/unit/unit.h"

#include "model/tune/collector_choice.h"
#include "model/tune/container.h"
#include "model/tune/smallest_heap.h"
#include "tests/unit/tune_run.h"

static struct report_state report;

/* Of a run with one trace a second, which found so many megabytes. */
static struct live_verdict judge(const int *megabytes, size_t count)
{
	struct observation seen = { .type = OBSERVED_JVM };
	struct live_trend trend;

	live_trend_take(&trend, &seen, &report.analysis.jvm);
	for (size_t i = 0; i < count; i++) {
		seen = (struct observation){ .type = OBSERVED_LIVE_SET,
					     .uptime_ns = (int64_t)(i + 1) * SECOND,
					     .live_set.old = megabytes[i] * MB };
		live_trend_take(&trend, &seen, &report.analysis.jvm);
	}
	return live_trend_judge(&trend, &report);
}

#define JUDGE(...) judge((int[]){ __VA_ARGS__ }, COUNT(((int[]){ __VA_ARGS__ })))

TEST(live_data_is_steady_only_once_it_has_levelled_off)
{
	assert_int_equal(judge(NULL, 0).state, LIVE_UNMEASURED);
	assert_int_equal(JUDGE(100, 110, 120, 130, 140, 150, 160, 170).state, LIVE_RISING);
	assert_int_equal(JUDGE(500, 505, 510, 515, 520, 525, 530, 535).state, LIVE_RISING);
	assert_int_equal(JUDGE(20, 60, 90, 100, 101, 100, 101, 100).state, LIVE_STEADY);
	assert_int_equal(JUDGE(50, 100, 50, 100, 50, 70, 90, 100).state, LIVE_STEADY);
	assert_int_equal(JUDGE(50, 120, 50, 100).most, 120 * MB);
}

TEST(traces_of_start_up_alone_measure_nothing)
{
	report.analysis.totals.last_ns = 100 * SECOND;
	trend_add(&report.evidence.old, (struct instant){ .uptime_ns = 90 * SECOND }, 200 * MB);
	assert_int_equal(JUDGE(4, 4).state, LIVE_UNMEASURED);
	assert_int_equal(JUDGE(190, 190).state, LIVE_STEADY);
	report = (struct report_state){ 0 };
}

TEST(the_dead_space_that_a_full_collection_leaves_is_not_live)
{
	static const int megabytes[] = { 140, 100, 138, 145, 141 };
	struct jvm_identity jvm = { .collector = COLLECTOR_SERIAL };
	struct observation seen = { .type = OBSERVED_JVM };
	struct live_trend trend;

	live_trend_take(&trend, &seen, &jvm);
	for (size_t i = 0; i < COUNT(megabytes); i++) {
		seen = (struct observation){ .type = OBSERVED_GC,
					     .gc = { .kind = GC_FULL,
						     .after.heap = megabytes[i] * MB,
						     .capacity.old = 1000 * MB } };
		live_trend_take(&trend, &seen, &jvm);
	}
	assert_int_equal(live_trend_judge(&trend, &report).most, 100 * MB);
}

static int64_t smallest_after(const char *flags)
{
	struct smallest_heap smallest;

	record(flags, "keep base 1K x30000\nrepeat 4\nrepeat 30\nkeep short 1K x1000\ngarbage 20M\n"
		      "end\ngc\nend\n");
	smallest_heap_find(&smallest, &tuner, &(struct live_verdict){ .most = 31 * MB });
	finish();
	assert_true(smallest.proposal.is_found);
	return smallest.proposal.what_if.heap.sizing.jvm.max_heap;
}

TEST(the_smallest_heap_follows_the_live_data_and_not_the_flags)
{
	int64_t heap = smallest_after(SERIAL " -Xmx200m -Xmn20m");

	assert_in_range(heap, 48 * MB, 80 * MB);
	assert_in_range(smallest_after(SERIAL " -Xmx400m -Xmn100m"), heap * 4 / 5, heap * 5 / 4);
}

TEST(a_heap_that_failed_is_not_given_as_the_smallest)
{
	struct smallest_heap smallest;

	take_run(SERIAL, MIXED_LIFETIMES "gc\n");
	workload.totals.failures = 3;
	assert_null(tuner_open(&tuner, &workload));
	smallest_heap_find(&smallest, &tuner, &(struct live_verdict){ .most = 31 * MB });
	assert_true(smallest.proposal.is_found && smallest.proposal.changes.max_heap > 96 * MB);
	finish();
}

/* G1 on JDK 17, by default, with half of a limit of 4G as its heap. */
static void deploy(void)
{
	workload = (struct workload){
		.jvm = { .jdk = 17, .collector = COLLECTOR_G1, .max_heap = 2 * GB, .region = MB },
		.deployment = { .has_flags = true,
				.ram = no_ram_flags,
				.memory_limit = 4 * GB,
				.cpu_quota = 4,
				.outside = 400 * MB },
	};
	settings_init(&workload.flags);
	assert_null(ram_flags_take(&workload.deployment.ram, "-XX:MaxRAMPercentage=50"));
}

static int64_t heap_with(const char *flag, int64_t limit)
{
	struct ram_flags asked = no_ram_flags;
	struct settings changes;

	settings_init(&changes);
	if (flag)
		assert_null(ram_flags_take(&asked, flag));
	return container_size_heap(&changes, &workload, limit, asked) ? 0 : changes.max_heap;
}

TEST(a_percentage_is_of_the_limit)
{
	deploy();
	assert_int_equal(heap_with("-XX:MaxRAMPercentage=75", UNKNOWN), 3 * GB);
	assert_int_equal(heap_with("-XX:MaxRAMPercentage=75", 2 * GB), 1536 * MB);
	assert_int_equal(heap_with(NULL, 8 * GB), 4 * GB);
	/* MinRAMPercentage decides in so little memory. */
	assert_int_equal(heap_with("-XX:MaxRAMPercentage=75", 200 * MB), 100 * MB);
	workload.flags.max_heap = 2 * GB;
	assert_int_equal(heap_with(NULL, 8 * GB), UNKNOWN);
	workload.deployment.memory_limit = UNKNOWN;
	assert_int_equal(heap_with("-XX:MaxRAMPercentage=75", UNKNOWN), 0);
}

TEST(a_limit_leaves_room_for_what_is_outside_the_heap)
{
	deploy();
	for (int64_t limit = GB; limit <= 64 * GB; limit *= 2) {
		int64_t heap = container_largest_heap(&workload, limit);

		assert_in_range(heap, limit * 9 / 10 - 500 * MB, limit - 500 * MB);
		assert_true(container_need(&workload, heap) <= limit);
	}
	assert_int_equal(container_largest_heap(&workload, 400 * MB), 0);
	workload.deployment.outside = UNKNOWN;
	assert_int_equal(container_need(&workload, GB), UNKNOWN);
}

TEST(a_plan_gives_the_percentage_and_warns_of_a_change_of_collector)
{
	struct settings flags;
	char text[256] = "";

	deploy();
	settings_init(&flags);
	flags.max_heap = flags.initial_heap = 768 * MB;

	struct container_plan plan = container_plan(&workload, &flags, 1536 * MB, no_ram_flags);

	ram_flags_print(text, sizeof(text), &plan.shares);
	assert_string_equal(text, "-XX:InitialRAMPercentage=50.0 -XX:MaxRAMPercentage=50.0");
	assert_int_equal(plan.picked, COLLECTOR_SERIAL);
	plan = container_plan(&workload, &flags, 2 * GB, no_ram_flags);
	assert_true(plan.shares.percents[RAM_MAX] == 37.5 && !plan.picked);
}

TEST(another_collector_is_named_only_for_what_it_cures)
{
	struct live_verdict live = { LIVE_STEADY, 20 * MB };

	take_run(SERIAL, MIXED_LIFETIMES);
	workload.deployment.cpu_quota = 1;
	assert_int_equal(collector_choice_make(&workload, &live).better, 0);
	histogram_add(&workload.totals.pauses, 410 * MILLISECOND);

	struct collector_choice choice = collector_choice_make(&workload, &live);

	assert_true(choice.better == COLLECTOR_G1 && choice.flags.pause_goal_ms == 100);
	live.most = 50 * MB;
	assert_int_equal(collector_choice_make(&workload, &live).better, 0);
	for (int i = 0; i < 500; i++)
		histogram_add(&workload.totals.pauses, 20 * MILLISECOND);
	assert_int_equal(collector_choice_make(&workload, &live).better, 0);
	workload.deployment.cpu_quota = 2;
	assert_int_equal(collector_choice_make(&workload, &live).better, COLLECTOR_PARALLEL);
	finish();
}
