// SPDX-License-Identifier: MIT
#include "tests/unit/unit.h"
#include "user/collect/alloc_loops.h"

#define RUN 200

static const struct allocation first = { { 1, 100, 24 }, 24 };
static const struct allocation second = { { 1, 200, 24 }, 24 };

static int64_t weight_of(struct class_sum *weights, struct allocation site)
{
	const struct class_sum *sum = class_histogram_get(weights, site.key);

	return sum ? sum->bytes : 0;
}

/* All samples fell on the first site. Returns what the second has after a run of them. */
static int64_t corrected(const struct allocation *run, size_t count)
{
	struct alloc_loops loops = { 0 };
	struct class_sum *weights = NULL;

	class_histogram_add(&weights, first.key, "", 1000);
	alloc_loops_take(&loops, run, count);
	alloc_loops_correct(&loops, &weights);

	int64_t weight = weight_of(weights, second);

	assert_int_equal(class_histogram_bytes(weights), 1000);
	class_histogram_free(&weights);
	alloc_loops_free(&loops);
	return weight;
}

TEST(a_loop_is_divided_as_its_whole_iterations_are)
{
	struct allocation run[RUN];

	for (size_t i = 0; i < RUN; i++)
		run[i] = i % 4 ? first : second;
	assert_int_equal(corrected(run, RUN), 250);
	assert_int_equal(corrected(run, 41), 250);
	assert_int_equal(corrected(run, 8), 0);
}

TEST(a_run_that_does_not_repeat_changes_nothing)
{
	struct allocation run[RUN];

	for (size_t i = 0; i < RUN; i++)
		run[i] = i < RUN / 2 ? first : second;
	assert_int_equal(corrected(run, RUN), 0);
}

TEST(spreading_loses_no_byte_to_rounding)
{
	struct class_sum *weights = NULL;
	struct class_sum *parts = NULL;

	for (uint64_t id = 1; id <= 7; id++)
		class_histogram_add(&weights, (struct class_key){ id }, "", GB);
	class_histogram_spread(&parts, weights, 100 * GB + 3);
	assert_int_equal(class_histogram_bytes(parts), 100 * GB + 3);
	assert_in_range(parts->bytes, 100 * GB / 7, 100 * GB / 7 + 1);
	class_histogram_free(&weights);
	class_histogram_free(&parts);
}
