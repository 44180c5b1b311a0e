// SPDX-License-Identifier: MIT
/* Parallel's copy buffers, dense prefix and adaptive sizing. */
#include "tests/unit/unit.h"

#include "model/policy/parallel_copy.h"
#include "model/policy/parallel_policy.h"
#include "model/policy/parallel_prefix.h"

static struct sizing sizing;
static struct parallel_policy policy;
static double now_ns;

static void start(int64_t jdk, const char *flag, const char *other_flag)
{
	struct settings settings;

	settings_init(&settings);
	settings.jdk = jdk;
	settings.cpus = SERVER_CPUS;
	settings.use_parallel = 1;
	settings.max_heap = 64 * MB;
	assert_null(flag ? settings_take(&settings, flag) : NULL);
	assert_null(other_flag ? settings_take(&settings, other_flag) : NULL);
	assert_null(sizing_from(&sizing, &settings));
	policy = parallel_policy_start(&sizing);
	now_ns = 0;
}

/* Young collections of a millisecond each, at this interval. */
static void collect_young(int count, double interval_ms, int64_t survived)
{
	for (int i = 0; i < count; i++) {
		int64_t from = min64(survived, survivor_capacity(policy.young.to));
		struct parallel_collection gc = { now_ns += interval_ms * 1e6, 1e6, .from = from,
						  .has_overflowed = from < survived,
						  .promoted = survived - from };

		parallel_after_young(&policy, &gc);
	}
}

static void collect_full(double pause_ms, int64_t live)
{
	struct parallel_collection gc = { now_ns += pause_ms * 1e6, pause_ms * 1e6, .old = live };

	parallel_after_full(&policy, &gc);
}

TEST(objects_of_4k_waste_half_of_each_buffer_in_old)
{
	struct plab plab = { PARALLEL_OLD_PLAB };
	struct plab_copied copied = plab_copy(&plab, 4 * KB, 100, GB);

	assert_int_equal(copied.count, 100);
	assert_int_equal(copied.claimed, 800 * KB);
	assert_int_equal(plab_copy(&plab, KB, 3, GB).claimed, 0);
}

TEST(large_objects_bypass_the_buffer)
{
	struct plab plab = { PARALLEL_YOUNG_PLAB };

	assert_int_equal(plab_copy(&plab, 40 * KB, 10, 100 * KB).claimed, 80 * KB);
	assert_false(plab.is_closed);
}

TEST(nothing_is_copied_after_a_refill_has_failed)
{
	struct plab plab = { PARALLEL_YOUNG_PLAB };

	assert_int_equal(plab_copy(&plab, KB, 100, 90 * KB).count, 62);
	assert_int_equal(plab_copy(&plab, 20 * KB, 1, 26 * KB).count, 0);
}

static int64_t dead_prefix(struct parallel_compactions *compactions, bool is_maximal)
{
	static const struct old_extent extents[] = {
		{ MB, 0 }, { 20 * MB, 20 * MB }, { 10 * MB, 0 }, { 2 * MB, 2 * MB }
	};
	struct parallel_marking marking = { extents, COUNT(extents), 40 * MB, 0, is_maximal };

	return parallel_dead_prefix(compactions, &sizing, &marking);
}

TEST(an_old_release_leaves_dead_space_below_much_live_data_except_the_third_time)
{
	struct parallel_compactions compactions = { 0 };

	start(17, NULL, NULL);
	assert_int_equal(dead_prefix(&compactions, false), MB);
	assert_int_equal(dead_prefix(&compactions, true), 0);
	assert_int_equal(dead_prefix(&compactions, false), 0);
	assert_int_equal(dead_prefix(&compactions, false), MB);
}

TEST(a_new_release_leaves_as_much_as_its_flag_allows)
{
	struct parallel_compactions compactions = { 0 };

	start(25, NULL, NULL);
	assert_int_equal(dead_prefix(&compactions, false), 2 * MB);
	start(25, "-XX:MarkSweepDeadRatio=0", NULL);
	assert_int_equal(dead_prefix(&compactions, false), 0);
}

/* The sizes are those of a run of JDK 17 with these flags. */
TEST(eden_doubles_at_every_other_collection_while_they_cost_too_much)
{
	static const int64_t edens_kb[] = { 1536, 3072, 3072, 6144, 6144 };

	start(17, "-Xms8m", NULL);
	for (size_t i = 0; i < COUNT(edens_kb); i++) {
		collect_young(1, 2, 420 * KB);
		assert_int_equal(policy.young.eden, edens_kb[i] * KB);
	}
}

TEST(eden_shrinks_once_the_throughput_goal_is_met)
{
	start(17, "-Xms8m", "-Xmx2g");
	collect_young(20, 20, 0);

	int64_t grown = policy.young.eden;

	collect_young(40, 1000, 0);
	assert_in_range(policy.young.eden, 2 * MB, grown / 2);
	start(17, "-Xms8m", "-XX:GCTimeRatio=9");
	collect_young(20, 20, 0);
	assert_int_equal(policy.young.eden, 1536 * KB);
}

TEST(overflow_grows_the_survivor_spaces_to_a_third_of_young_or_to_their_ratio)
{
	start(17, NULL, NULL);
	collect_young(12, 10, 9 * MB);
	assert_int_equal(policy.young.eden, 7 * MB);
	assert_int_equal(survivor_capacity(policy.young.to), 7 * MB);
	assert_int_equal(policy.threshold, 1);
	start(17, "-XX:SurvivorRatio=8", NULL);
	collect_young(12, 10, 9 * MB);
	assert_int_equal(survivor_capacity(policy.young.to), 2 * MB);
	start(17, "-XX:-UseAdaptiveSizePolicy", NULL);
	collect_young(12, 10, 9 * MB);
	assert_int_equal(policy.young.eden, 16 * MB);
	assert_int_equal(policy.threshold, 15);
}

TEST(the_threshold_rises_while_full_collections_cost_more)
{
	start(17, NULL, NULL);
	collect_young(8, 100, MB);
	assert_int_equal(policy.threshold, 3);
	collect_full(200, 10 * MB);
	collect_young(4, 100, MB);
	assert_int_equal(policy.threshold, 7);
}

TEST(jdk_11_shrinks_old_below_its_first_size)
{
	start(11, NULL, NULL);
	collect_young(8, 10, MB);
	collect_full(1, MB);
	assert_true(policy.old_capacity < sizing.initial_old);
	start(17, NULL, NULL);
	collect_young(8, 10, MB);
	collect_full(1, MB);
	assert_int_equal(policy.old_capacity, sizing.initial_old);
}
