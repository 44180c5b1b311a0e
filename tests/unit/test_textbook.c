// SPDX-License-Identifier: MIT
/* The examples, against the figures that real JVMs printed for the same programs. */
#include "tests/unit/unit.h"

#include <string.h>

#include "tests/unit/play.h"

#define assert_kb(bytes, kb) assert_in_range((bytes) + 16 * KB, (kb)*KB, ((kb) + 32) * KB)
#define FOUR_ARRAYS                                                                                \
	"keep startup 64 x4672\ngarbage 528K\nkeep a 2M\nkeep b 2M\nkeep c 2M\nkeep d 2M\n"

static const struct collection *gc = played.gcs;

static void example(const char *name, int collections)
{
	assert_int_equal(play_example(name), 0);
	if (collections)
		assert_int_equal(played.count, collections);
}

static void assert_young(int index, int before_kb, int after_kb, int old_kb)
{
	assert_kb(spaces_young(&gc[index].before), before_kb);
	assert_kb(spaces_young(&gc[index].after), after_kb);
	assert_kb(gc[index].after.old, old_kb);
}

TEST(arrays_overflow_the_survivor_space)
{
	example("01-overflow", 1);
	assert_young(0, 6963, 292, 6144);
	assert_int_equal(played.verdicts[0].policy_result.split.by_overflow, 6 * MB);
}

TEST(only_old_parallel_follows_with_a_full_collection)
{
	example("02-parallel-ergonomics", 2);
	assert_kb(gc[0].after.old, 6144);
	/* The survivors took ten copy buffers. */
	assert_young(1, 320, 0, 6436);
	assert_int_equal(played.verdicts[1].policy_result.why_full.followup,
			 FOLLOWUP_AVERAGE_OVER_FREE);
	assert_int_equal(play("jdk 17\nflags -Xmx20M -Xmn10M -XX:SurvivorRatio=8 "
			      "-XX:+UseParallelGC\n" FOUR_ARRAYS),
			 0);
	assert_int_equal(played.count, 1);
}

TEST(cms_cycles_without_end_unless_its_occupancy_is_raised)
{
	example("03-cms-endless", 0);
	assert_kb(gc[0].after.old, 6146);
	assert_true(played.analysis.totals.collections[GC_CYCLE] > 1 &&
		    played.moves[MOVE_CMS_ENDLESS]);
	assert_int_equal(play("jdk 8\nflags -Xmx18M -Xmn10M -XX:+UseConcMarkSweepGC "
			      "-XX:CMSInitiatingOccupancyFraction=80 "
			      "-XX:+UseCMSInitiatingOccupancyOnly\n" FOUR_ARRAYS),
			 0);
	assert_int_equal(played.count, 1);
}

TEST(overflow_is_decided_object_by_object)
{
	example("04-object-by-object", 1);
	assert_young(0, 7260, 573, 2050);
}

TEST(forced_collection_fails_and_leaves_the_array_young)
{
	example("05-promotion-failure", 0);
	assert_young(0, 13184, 1600, 468);
	assert_young(1, 14781, 391, 11651 + 16);
	assert_int_equal(gc[2].outcome, OUTCOME_FAILED);
	assert_int_equal(gc[2].failed_bytes, 9600 * KB);
	assert_int_equal(played.verdicts[2].policy_result.rule.attempt, 0);
	assert_kb(spaces_young(&gc[3].after), 9600);
	assert_kb(gc[3].after.old, 468 + 1600 + 9600 + 391);
	assert_int_equal(played.verdicts[3].policy_result.why_full.reason, REASON_PROMOTION_FAILED);
}

TEST(unsafe_collection_is_refused_in_the_manner_of_its_release)
{
#define UNSAFE "flags -Xmx20M -Xmn10M -XX:+UseSerialGC\nkeep a 7M\nkeep a 7M\ngarbage 2M\n"
	assert_int_equal(play("jdk 21\n" UNSAFE), 0);
	assert_int_equal(gc[1].outcome, OUTCOME_REFUSED);
	assert_int_equal(played.verdicts[2].policy_result.why_full.reason, REASON_REFUSED);
	assert_int_equal(play("jdk 25\n" UNSAFE), 0);
	assert_int_equal(gc[1].kind, GC_FULL);
	assert_int_equal(played.verdicts[1].policy_result.rule.attempt, 0);
	assert_int_equal(played.verdicts[1].policy_result.why_full.reason, REASON_REFUSED);
}

TEST(object_is_promoted_at_its_sixteenth_collection)
{
	example("06-ageing", 16);
	assert_int_equal(gc[14].ages.bytes[15], 100 * KB);
	assert_int_equal(gc[14].after.old, 0);
	assert_int_equal(gc[15].promoted, 100 * KB);
}

TEST(threshold_drops_to_the_age_that_passes_half)
{
	example("07-dynamic-threshold", 4);
	assert_int_equal(gc[0].threshold, 15);
	assert_int_equal(gc[1].threshold, 2);
	assert_int_equal(gc[2].promoted, 300 * KB);
}

TEST(direct_allocation_is_no_promotion)
{
	example("08-pretenuring", 1);
	assert_int_equal(gc[0].before.old, 4 * MB);
	assert_int_equal(gc[0].promoted, 0);
	assert_int_equal(play("flags -Xmx20M -Xmn10M -XX:+UseParallelGC\ngarbage 5M\nkeep a 4M\n"),
			 0);
	assert_true(played.moves[MOVE_HALF_EDEN] && !played.count);
	assert_int_equal(play("flags -Xmx64M -XX:+UseG1GC\nkeep a 512K\nkeep b 513K\ngc\n"), 0);
	assert_int_equal(gc[0].before.humongous, MB);
}

TEST(g1_marks_past_45_percent_and_mixed_collections_follow)
{
	int first_pause = 0;

	example("09-g1-marking", 0);
	while (gc[first_pause].kind != GC_PAUSE)
		first_pause++;
	assert_true(gc[first_pause - 2].after.old > 64 * MB * 45 / 100);
	assert_true(gc[first_pause - 3].after.old <= 64 * MB * 45 / 100);
	assert_int_equal(gc[first_pause + 3].kind, GC_MIXED);
	assert_true(gc[played.count - 1].after.old < gc[first_pause].before.old);
}

TEST(default_collector_follows_release_and_machine)
{
	example("10-default-collector", 0);
	assert_int_equal(played.analysis.jvm.collector, COLLECTOR_SERIAL);
	assert_non_null(strstr(played.analysis.jvm.remark, "1 CPU"));
	assert_int_equal(play("jdk 8\nmachine 2 1792M\n"), 0);
	assert_int_equal(played.analysis.jvm.collector, COLLECTOR_PARALLEL);
	assert_int_equal(play("jdk 11\nmachine 2 1791M\n"), 0);
	assert_int_equal(played.analysis.jvm.collector, COLLECTOR_SERIAL);
	assert_int_equal(play("jdk 11\n"), 0);
	assert_int_equal(played.analysis.jvm.collector, COLLECTOR_G1);
}
