// SPDX-License-Identifier: MIT
/* G1's policy, in a heap of 128 regions of 1M. Figures said to be a JVM's are from its GC log. */
#include "tests/unit/unit.h"

#include "model/policy/g1_check.h"
#include "model/text.h"
#include "tests/unit/play.h"

static struct sizing sizing;
static struct g1_policy policy;

static void start(int64_t jdk, const char *flag)
{
	struct settings settings;

	settings_init(&settings);
	settings.jdk = jdk;
	settings.use_g1 = settings.gc_threads = 1;
	settings.max_heap = 128 * MB;
	assert_null(flag ? settings_take(&settings, flag) : NULL);
	assert_null(sizing_from(&sizing, &settings));
	g1_policy_start(&policy, &sizing);
}

static double bytes_each(const void *bytes, int64_t regions)
{
	return *(const double *)bytes * (double)regions;
}

/* A pause after 100 ms, which copies a tenth of eden at `byte_ns` and leaves `old` regions. */
static struct g1_plan pause_with(int64_t old, double byte_ns)
{
	static const double survives = 0.1 * MB;
	struct g1_occupancy before = { policy.young_target, .old = old };
	struct g1_pause pause = {
		g1_plan_pause(&policy, before),
		.mutator_ns = 100 * MILLISECOND,
		.ns = { MILLISECOND, byte_ns * survives * (double)before.eden },
		.before = before,
		.after.old = old,
		.eden_survived = { bytes_each, &survives },
		.copied = survives * (double)before.eden,
		.promoted = MB,
	};

	g1_take_pause(&policy, &pause);
	return pause.plan;
}

static void settle(int64_t old, double byte_ns)
{
	for (int i = 0; i < 40; i++)
		pause_with(old, byte_ns);
}

/* Marking finds so many half-empty regions. Returns how many the mixed pauses take. */
static int64_t run_cycle(int64_t old, int64_t candidates, int *mixed)
{
	static const double live = 0.5 * MB;
	int64_t taken = 0;

	while (policy.phase != G1_MARKING)
		pause_with(old, 1);
	g1_take_marking(&policy, (struct g1_occupancy){ .old = old },
			(struct g1_candidates){ candidates, { bytes_each, &live } });
	for (*mixed = 0; policy.phase != G1_YOUNG_ONLY;) {
		struct g1_plan plan = pause_with(old, 1);

		*mixed += plan.is_mixed;
		taken += plan.candidates;
	}
	return taken;
}

TEST(first_young_size_is_that_of_a_jvm)
{
	start(11, NULL);
	assert_int_equal(policy.young_target, 6);
	start(25, NULL);
	assert_int_equal(policy.young_target, 7);
	start(17, "-Xmn20m");
	assert_int_equal(policy.young_target, 20);
}

TEST(young_is_bounded_by_its_flags_the_goal_and_the_room)
{
	start(17, NULL);
	settle(10, 1);
	assert_true(policy.young_target == 128 * 60 / 100 && policy.young_bound == G1_BY_MOST);

	/* A region costs about 1 ms, and the pause 1 ms more. */
	start(17, "-XX:MaxGCPauseMillis=20");
	settle(10, 10);
	assert_in_range(policy.young_target, 16, 18);
	assert_int_equal(policy.young_bound, G1_BY_GOAL);
	settle(10, 1000);
	assert_true(policy.young_target == 6 && policy.young_bound == G1_BY_LEAST);

	/* 128 less 50 in old and a reserve of 26 leaves 52. JDK 11 keeps a margin for copies. */
	start(8, "-XX:G1ReservePercent=20");
	settle(50, 1);
	assert_true(policy.young_target == 47 && policy.young_bound == G1_BY_ROOM);
	start(11, "-XX:G1ReservePercent=20");
	settle(50, 1);
	assert_int_equal(policy.young_target, 42);
}

TEST(marking_starts_one_pause_after_the_threshold_is_passed)
{
	start(17, NULL);
	settle(57, 1);
	assert_int_equal(policy.phase, G1_YOUNG_ONLY);
	assert_false(pause_with(58, 1).starts_marking);
	assert_true(pause_with(58, 1).starts_marking);
}

TEST(threshold_adapts_after_three_cycles_even_of_one_mixed_pause)
{
	static const struct {
		int64_t jdk;
		const char *flag;
		bool adapts;
	} cases[] = { { 17, NULL, true }, { 17, "-XX:-G1UseAdaptiveIHOP" }, { 8 } };
	int mixed;

	for (size_t i = 0; i < COUNT(cases); i++) {
		start(cases[i].jdk, cases[i].flag);
		settle(50, 1);
		for (int cycle = 0; cycle < 3; cycle++) {
			assert_int_equal(g1_marking_threshold(&policy), 128 * MB * 45 / 100);
			run_cycle(90, 20, &mixed);
			assert_int_equal(mixed, 1);
		}
		assert_int_equal(g1_marking_threshold(&policy) > 80 * MB, cases[i].adapts);
	}
}

TEST(mixed_pauses_take_a_tenth_of_the_heap_and_leave_a_twentieth_as_garbage)
{
	static const int64_t releases[] = { 8, 11, 17, 21, 25 };
	int mixed;

	for (size_t i = 0; i < COUNT(releases); i++) {
		start(releases[i], NULL);
		settle(50, 1);
		assert_int_equal(run_cycle(70, 50, &mixed), 50 - 12);
		assert_int_equal(mixed, 3);
	}
	start(11, NULL);
	assert_int_equal(run_cycle(70, 12, &mixed), 0);
}

TEST(marking_for_a_humongous_object_is_undone_from_jdk_16)
{
	struct g1_occupancy now = { .old = 50, .humongous = 5 };

	for (int64_t jdk = 11; jdk <= 17; jdk += 6) {
		start(jdk, NULL);
		assert_false(g1_humongous_needs_pause(&policy, now, 2 * MB));
		assert_true(g1_humongous_needs_pause(&policy, now, 3 * MB));
		g1_take_pause(&policy, &(struct g1_pause){ g1_plan_pause(&policy, now), true,
							   .before = now, .after.old = 50 });
		assert_int_equal(policy.phase, jdk == 11 ? G1_MARKING : G1_YOUNG_ONLY);
	}
}

static int count_played(enum gc_kind kind)
{
	int count = 0;

	for (int i = 0; i < played.count; i++)
		count += played.gcs[i].kind == kind;
	return count;
}

TEST(simulated_young_follows_the_pause_goal)
{
#define LOAD "repeat 100\nkeep a 32 x40000\nkeep b 32 x40000\ngarbage 4M\nend\n"
	assert_int_equal(play("flags -Xmx256M -XX:+UseG1GC\n" LOAD), 0);

	int relaxed = count_played(GC_YOUNG);

	assert_int_equal(play("flags -Xmx256M -XX:+UseG1GC -XX:MaxGCPauseMillis=1\n" LOAD), 0);
	assert_true(count_played(GC_YOUNG) > 3 * relaxed);
}

TEST(simulated_young_pause_frees_dead_humongous_objects)
{
	assert_int_equal(play("flags -Xmx64M -XX:+UseG1GC\nrepeat 40\nkeep a 5M\nend\n"), 0);
	assert_true(played.count > 0 && !count_played(GC_FULL));
	assert_string_equal(played.gcs[0].cause, "G1 Humongous Allocation");
	assert_int_equal(played.gcs[0].after.humongous, 5 * MB);
}

TEST(simulated_failure_leaves_its_regions_in_old_and_jdk_25_collects_them)
{
	assert_int_equal(play("jdk 25\nflags -Xmx32M -Xmn28M -XX:+UseG1GC\n"
			      "keep a 1K x3000\ngarbage 1M\nkeep b 1K x1500\ngarbage 80M\n"),
			 0);
	assert_int_equal(played.gcs[0].outcome, OUTCOME_FAILED);
	assert_true(played.gcs[0].after.old > played.gcs[0].promoted + played.gcs[0].failed_bytes);
	assert_true(played.moves[MOVE_G1_RETAINED] && !count_played(GC_FULL));
}

static struct g1_verdict observe(struct g1_check *check, int64_t eden, int64_t old)
{
	struct collection gc;

	collection_init(&gc, eden ? GC_YOUNG : GC_PAUSE);
	TEXT_COPY(gc.cause, eden ? "G1 Evacuation Pause" : "");
	TEXT_COPY(gc.phase, eden ? "" : "Cleanup");
	gc.before = (struct spaces){ eden * MB, .free = (128 - eden - old) * MB };
	gc.after = (struct spaces){ .free = (128 - old) * MB };
	gc.capacity.heap = 128 * MB;
	return g1_check_take(check, &sizing.jvm, &gc);
}

TEST(live_check_finds_what_the_flags_rule_out)
{
	static const struct setting flag = { "G1MaxNewSizePercent", "25",
					     .origin = FROM_COMMAND_LINE };
	struct g1_check check;

	start(17, NULL);
	sizing.jvm.from_start = true;
	g1_check_init(&check, &sizing.jvm);
	observe(&check, 10, 20);
	assert_int_equal(observe(&check, 10, 20).young_size, UNKNOWN);
	g1_check_take_flag(&check, &flag);
	observe(&check, 10, 20);
	assert_int_equal(observe(&check, 32, 20).young_size, 1);
	assert_int_equal(observe(&check, 33, 20).young_size, 0);
	assert_int_equal(observe(&check, 4, 20).young_size, 0);
	assert_int_equal(observe(&check, 0, 20).marking, 0);
	observe(&check, 10, 58);
	assert_int_equal(observe(&check, 0, 58).marking, 1);
	g1_check_forget(&check);
	observe(&check, 10, 58);
	assert_int_equal(observe(&check, 0, 58).marking, UNKNOWN);
	/* The last free region may be the one that eden has open. */
	observe(&check, 10, 116);
	assert_int_equal(observe(&check, 1, 126).young_size, UNKNOWN);
}
