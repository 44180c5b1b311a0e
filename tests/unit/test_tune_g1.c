// SPDX-License-Identifier: MIT
/* tune's replay of G1, against the reference heap with the new flags. */
#include "tests/unit/unit.h"

#include <stdio.h>
#include <string.h>

#include "model/tune/g1_costs.h"
#include "tests/unit/tune_run.h"

/* Small objects that live for 16M of allocation. */
#define STEADY                                                                                     \
	"keep base 256 x40000\nrepeat 200\nkeep a 256 x4000\ngarbage 3M\nkeep b 256 x4000\n"       \
	"garbage 3M\nkeep c 256 x4000\ngarbage 3M\nkeep d 256 x4000\ngarbage 3M\nend\n"
/* Objects that live for 180M, and are so small that the reference heap copies a byte in 1 ns. */
#define ENTRY(name) "keep " name " 32 x32000\ngarbage 19M\n"
#define THREE(name) ENTRY(name "1") ENTRY(name "2") ENTRY(name "3")
#define CACHE "repeat 30\n" THREE("a") THREE("b") THREE("c") "end\n"
/* Arrays that each take a little more than a whole number of megabytes. */
#define ARRAYS                                                                                     \
	"keep base 256 x20000\nrepeat 30\nkeep a 4100K\ngarbage 7M\nkeep b 9300K\n"                \
	"garbage 7M\nkeep c 6200K\ngarbage 7M\nkeep d 8200K\n"                                     \
	"garbage 7M\nkeep e 4100K\ngarbage 7M\nkeep f 12300K\n"                                    \
	"garbage 7M\nkeep g 8200K\ngarbage 7M\nend\n"
#define ONE_THREAD G1 " -XX:ParallelGCThreads=1 -Xmx400m"

static struct what_if what_if_flags(const char *flags)
{
	struct settings changes;
	char words[128];
	char *rest = words;

	settings_init(&changes);
	snprintf(words, sizeof(words), "%s", flags);
	while (rest)
		assert_null(settings_take(&changes, strsep(&rest, " ")));
	return what_if_with(&changes);
}

struct trial {
	struct what_if before;
	struct what_if foretold;
	struct what_if real;
};

static struct trial try_change(const char *flags, const char *change, const char *steps)
{
	struct trial trial;
	char both[256];

	record(flags, steps);
	what_if_observed(&trial.before, &tuner);
	trial.foretold = what_if_flags(change);
	finish();
	snprintf(both, sizeof(both), "%s %s", flags, change);
	take_run(both, steps);
	tuner.workload = &workload;
	what_if_observed(&trial.real, &tuner);
	finish();
	return trial;
}

static void expect_inside(const struct trial *trial, enum figure figure)
{
	assert_in_range(trial->real.figures[figure].likely, trial->foretold.figures[figure].low,
			trial->foretold.figures[figure].high);
}

/* The change must matter, and the count be right to a fifth. */
static void expect_rerun(const char *flags, const char *change, const char *steps)
{
	struct trial trial = try_change(flags, change, steps);
	int64_t real = trial.real.figures[FIGURE_YOUNG].likely;

	assert_not_in_range(trial.before.figures[FIGURE_YOUNG].likely, real / 2, real * 2);
	assert_in_range(trial.foretold.figures[FIGURE_YOUNG].likely, real * 4 / 5, real * 6 / 5);
	expect_inside(&trial, FIGURE_PROMOTED);
	expect_inside(&trial, FIGURE_PAUSE_NS);
}

TEST(young_follows_the_heap_and_its_own_flags)
{
	expect_rerun(G1, "-Xms240m -Xmx240m", STEADY);
	expect_rerun(G1, "-Xmn16m", STEADY);
	expect_rerun(G1, "-XX:G1MaxNewSizePercent=20", STEADY);
}

TEST(a_pause_goal_shrinks_young_as_far_as_its_least_size)
{
	expect_rerun(ONE_THREAD, "-XX:MaxGCPauseMillis=8", "jdk 21\n" CACHE);
	expect_rerun(ONE_THREAD " -XX:MaxGCPauseMillis=8", "-XX:G1NewSizePercent=40", CACHE);
}

/* JDK 11 overlooks the survivors of the newest region, whose share no collection shows. */
TEST(the_range_allows_for_where_in_eden_survivors_lie)
{
	struct trial goal = try_change(ONE_THREAD, "-XX:MaxGCPauseMillis=8", CACHE);
	struct trial heap = try_change(G1, "-Xms48m -Xmx48m", STEADY);

	expect_inside(&goal, FIGURE_YOUNG);
	expect_inside(&heap, FIGURE_YOUNG);
}

TEST(a_larger_reserve_takes_room_from_eden)
{
	struct trial trial = try_change(G1, "-XX:G1ReservePercent=50", STEADY);

	assert_true(trial.foretold.figures[FIGURE_YOUNG].low >
		    trial.before.figures[FIGURE_YOUNG].likely);
	expect_inside(&trial, FIGURE_YOUNG);
}

TEST(humongous_objects_start_marking_at_the_threshold)
{
	expect_rerun(G1, "-XX:InitiatingHeapOccupancyPercent=70", HUMONGOUS);
	expect_rerun(G1 " -Xmx128m", "-Xms240m -Xmx240m", ARRAYS);
}

TEST(arrays_of_several_regions_stay_humongous_in_larger_ones)
{
	struct trial trial = try_change(G1 " -Xmx128m", "-XX:G1HeapRegionSize=2m", ARRAYS);

	assert_true(trial.foretold.figures[FIGURE_YOUNG].likely >=
		    trial.before.figures[FIGURE_YOUNG].likely);
	expect_inside(&trial, FIGURE_YOUNG);
}

TEST(a_lasting_humongous_object_is_not_copied_in_larger_regions)
{
	struct trial trial = try_change(G1, "-XX:G1HeapRegionSize=2m", HUMONGOUS);

	assert_true(trial.foretold.figures[FIGURE_PAUSE_NS].likely <
		    trial.before.figures[FIGURE_PAUSE_NS].likely);
	assert_int_equal(trial.foretold.figures[FIGURE_FAILURES].likely, 0);
	expect_inside(&trial, FIGURE_YOUNG);
}

TEST(a_run_that_allocates_only_humongous_objects_is_replayed)
{
	expect_rerun(G1, "-Xms240m -Xmx240m", "repeat 900\nkeep big 2500K\nend\n");
}

static int64_t trouble_of(const struct what_if *what_if)
{
	return what_if->figures[FIGURE_FAILURES].likely + what_if->figures[FIGURE_FULL].likely;
}

TEST(a_heap_that_arrays_fill_is_foreseen_to_fail)
{
	struct trial trial = try_change(G1 " -Xmx240m", "-Xms76m -Xmx76m", ARRAYS);

	assert_int_equal(trouble_of(&trial.before), 0);
	assert_true(trouble_of(&trial.real) > 0);
	assert_true(trouble_of(&trial.foretold) > 0);
}

TEST(a_heap_far_below_an_unused_limit_of_young_has_an_answer)
{
	struct trial trial =
		try_change(G1 " -Xmx2g -XX:MaxGCPauseMillis=1", "-Xms96m -Xmx96m", STEADY);

	expect_inside(&trial, FIGURE_YOUNG);
}

static int64_t earlier_ns_of(int64_t survivor, int64_t old)
{
	struct jvm_identity jvm = { .region = MB, .max_heap = GB };
	struct observation first = { .type = OBSERVED_GC, .uptime_ns = 5 * SECOND };
	struct g1_workload g1 = { 0 };

	first.gc.before = (struct spaces){ .survivor = survivor, .old = old };
	g1_workload_take(&g1, &jvm, &first);
	return g1.earlier_ns;
}

TEST(a_log_that_begins_with_an_empty_heap_begins_with_its_jvm)
{
	assert_int_equal(earlier_ns_of(0, MB), 0);
	assert_int_equal(earlier_ns_of(MB, MB), 5 * SECOND);
	assert_int_equal(earlier_ns_of(0, 50 * MB), 5 * SECOND);
}

TEST(the_regions_that_a_failure_leaves_are_not_live_data)
{
	take_run(G1, STEADY);

	struct gc_interval *failed = &workload.intervals[workload.count - 1];
	float used = failed[-1].used + failed->from_eden;

	failed->g1.failed = true;
	failed->used = failed[-1].used - failed[-1].survived + failed->allocated;
	failed->survived = 0;
	assert_null(tuner_open(&tuner, &workload));

	const struct g1_costs *costs = tuner.lifetimes[GUESS_LIKELY].costs;

	assert_float_equal(costs->points[costs->count - 1].most_live, used, KB);
	finish();
}

TEST(a_downsampled_run_gives_the_counts_of_the_whole_one)
{
	record(G1 " -Xmn4m",
	       "keep base 256 x20000\nrepeat 20000\nkeep a 256 x200\ngarbage 3M\nend\n");

	int64_t young = workload.totals.collections[GC_YOUNG];

	assert_true(workload.weight > 1);
	assert_in_range(what_if_flags("-Xmn7m").figures[FIGURE_YOUNG].likely, young * 45 / 100,
			young * 55 / 100);
	finish();
}

TEST(flags_that_a_log_does_not_name_are_inferred_from_young)
{
	record(G1, STEADY);
	assert_false(known(tuner.settings.young) || known(tuner.settings.pause_goal_ms));
	finish();
	record(G1 " -Xmn16m", STEADY);
	assert_int_equal(tuner.settings.young, 16 * MB);
	finish();
	record(G1 " -Xmx400m -Xmn10m", STEADY);
	assert_int_equal(tuner.settings.young, 10 * MB);
	finish();
	record(ONE_THREAD " -XX:MaxGCPauseMillis=8", CACHE);
	assert_in_range(tuner.settings.pause_goal_ms, 6, 10);
	finish();
}

TEST(a_log_without_its_header_has_the_largest_heap_that_it_shows)
{
	take_run(G1, STEADY);
	workload.jvm.max_heap = UNKNOWN;
	assert_null(tuner_open(&tuner, &workload));
	assert_int_equal(tuner.settings.max_heap, 96 * MB);
	finish();
}
