// SPDX-License-Identifier: MIT
/* Which of the threads or classes that were created count for their sites. */
#include "tests/unit/unit.h"

#include "model/analysis/creations.h"

#define BYTES 100

/* One in each nanosecond up to `end_ns`. Those from `alive_from_ns` on still exist at the end. */
static void create(struct creations *creations, struct call_node *site, int64_t start_ns,
		   int64_t end_ns, int64_t alive_from_ns)
{
	static uint64_t id;

	for (int64_t now_ns = start_ns; now_ns < end_ns; now_ns++)
		if (creations_follow(creations, ++id))
			assert_true(creations_add(
				creations,
				(struct creation){ id, 0, now_ns, site,
						   .bytes = now_ns >= alive_from_ns ? BYTES : 0 }));
}

static void finish(struct creations *creations, int64_t middle_ns)
{
	creations_credit_sites(creations, middle_ns);
	free(creations->list.items);
}

TEST(those_that_have_not_ended_yet_do_not_outweigh_a_leak)
{
	struct creations creations = { 0 };
	struct call_node leak = { 0 };
	struct call_node innocent = { 0 };

	create(&creations, &leak, 0, 100, 0);
	for (int i = 0; i < 20; i++)
		create(&creations, &innocent, 0, 100, 70);
	finish(&creations, 50);
	assert_int_equal(leak.samples, 100);
	assert_int_equal(leak.bytes, 100 * BYTES);
	assert_int_equal(innocent.samples, 0);
	assert_int_equal(innocent.bytes, 0);
}

TEST(a_site_that_begins_late_or_keeps_only_some_counts_in_full)
{
	struct creations creations = { 0 };
	struct call_node late = { 0 };
	struct call_node some = { 0 };

	create(&creations, &late, 80, 100, 0);
	for (int i = 0; i < 10; i++)
		create(&creations, &some, 0, 100, i ? INT64_MAX : 0);
	finish(&creations, 50);
	assert_int_equal(late.samples, 20);
	assert_int_equal(some.samples, 100);
}

TEST(an_id_that_is_used_again_belongs_to_the_latest)
{
	struct creations creations = { 0 };

	assert_null(creations_find(&creations, 8));
	for (int64_t now_ns = 0; now_ns < 9; now_ns++)
		creations_add(&creations, (struct creation){ 8 + 8 * (now_ns % 3), 0, now_ns });
	creations_sort(&creations);
	assert_int_equal(creations_find(&creations, 8)->time_ns, 6);
	assert_int_equal(creations_find(&creations, 24)->time_ns, 8);
	assert_null(creations_find(&creations, 0));
	assert_null(creations_find(&creations, 20));
	free(creations.list.items);
}

TEST(a_gap_in_probing_is_filled_from_the_window_before_it)
{
	struct creations creations = { 0 };
	struct call_node site = { 0 };

	create(&creations, &site, 0, 30, 0);
	creations_extrapolate(&creations, 20, 8);
	finish(&creations, 50);
	assert_int_equal(site.samples, 20 + 10 * 8);
}

TEST(a_long_run_keeps_a_bounded_sample_with_the_right_total)
{
	const int64_t total = 3L * MOST_CREATIONS;
	struct creations creations = { 0 };
	struct call_node site = { 0 };

	create(&creations, &site, 0, total, 0);
	assert_in_range(creations.list.count, 1, MOST_CREATIONS);
	finish(&creations, total / 2);
	assert_in_range(site.samples, total * 99 / 100, total * 101 / 100);
}
