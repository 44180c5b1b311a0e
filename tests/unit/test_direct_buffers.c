// SPDX-License-Identifier: MIT
#include "tests/unit/unit.h"

#include "user/collect/direct_buffers.h"

static struct direct_buffers direct;

static bool take(enum jgc_kind kind, int64_t ms, uint64_t thread)
{
	struct jgc_event event = { ms * MILLISECOND, kind, .args = { 0, thread } };

	return direct_buffers_take(&direct, &event);
}

static void begin_retries(int64_t ms)
{
	direct = (struct direct_buffers){ .linger_ns = 2 * SECOND };
	take(JGC_DIRECT_RETRY, ms, 0);
}

TEST(an_error_before_the_retries_can_have_ended_is_another)
{
	begin_retries(1000);
	assert_false(take(JGC_EXCEPTION, 1100, 7));
	take(JGC_DIRECT_RETRY, 1400, 0);
	assert_true(take(JGC_EXCEPTION, 1511, 7));
}

TEST(the_error_of_a_thread_that_failed_to_start_counts_once)
{
	begin_retries(1000);
	take(JGC_THREAD_FAILED, 1600, 7);
	assert_false(take(JGC_EXCEPTION, 1601, 7));
	assert_true(take(JGC_EXCEPTION, 1601, 8));
	assert_true(take(JGC_EXCEPTION, 2200, 7));
}

TEST(a_long_pause_does_not_use_up_the_wait)
{
	begin_retries(1000);
	take(JGC_SAFEPOINT_BEGIN, 1001, 0);
	take(JGC_SAFEPOINT_END, 9001, 0);
	assert_int_equal(direct.deadline_ns, 11 * SECOND);
}
