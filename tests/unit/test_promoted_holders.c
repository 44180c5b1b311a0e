// SPDX-License-Identifier: MIT
#include "model/analysis/promoted_holders.h"
#include "tests/unit/unit.h"

#include "model/text.h"

#define CACHE "static App.cache"
#define LEAK "static App.audit"

static struct promoted_holders totals;

/* Its arguments are those of `tenured`. */
#define HOLDER(path, ...) holder_of(path, (const int64_t[TENURES]){ __VA_ARGS__ })
#define TAKE(window, ...)                                                                          \
	take(window, (struct holder[]){ __VA_ARGS__ }, COUNT(((struct holder[]){ __VA_ARGS__ })))

static struct holder holder_of(const char *path, const int64_t tenured[TENURES])
{
	struct holder holder = { .class = "java.util.HashMap" };

	TEXT_COPY(holder.path, path);
	for (int i = 0; i < TENURES; i++)
		holder.retained.bytes += holder.tenured[i] = tenured[i];
	return holder;
}

static void take(struct promotion_window window, struct holder *holders, size_t count)
{
	struct heap_summary summary = { .holders = { holders, count } };

	assert_int_equal(promoted_holders_take(&totals, &summary, &window), 0);
}

static struct promotion_window window_of(int64_t bytes, int64_t latest, int64_t moving)
{
	return (struct promotion_window){ bytes, latest, moving };
}

static void begin(void)
{
	free(totals.rows.items);
	totals = (struct promoted_holders){ 0 };
	TAKE(window_of(0, 0, 0), HOLDER(CACHE, [TENURE_UNWATCHED] = 3000),
	     HOLDER(LEAK, [TENURE_UNWATCHED] = 500));
}

static void assert_row(size_t index, const char *path, int64_t promoted, int64_t held)
{
	const struct promoted_holder *row = &totals.rows.items[index];

	assert_string_equal(row->holder.path, path);
	assert_int_equal(row->promoted, promoted);
	assert_int_equal(row->held, held);
}

TEST(what_died_between_snapshots_goes_to_the_holder_that_turns_over)
{
	begin();
	TAKE(window_of(8000, 1000, 0), HOLDER(CACHE, [TENURE_RECENT] = 2250, [TENURE_LATEST] = 750),
	     HOLDER(LEAK, [TENURE_UNWATCHED] = 500, [TENURE_RECENT] = 1750, [TENURE_LATEST] = 250));
	assert_row(0, CACHE, 6000, 3000);
	assert_row(1, LEAK, 2000, 2000);
	assert_int_equal(totals.rows.items[0].estimated, 3000);
	assert_int_equal(totals.unattributed, 0);
}

TEST(a_leak_that_came_in_the_latest_collection_gets_none_of_what_died)
{
	begin();
	TAKE(window_of(8000, 1000, 0), HOLDER(CACHE, [TENURE_UNWATCHED] = 3000),
	     HOLDER(LEAK, [TENURE_UNWATCHED] = 500, [TENURE_LATEST] = 1000));
	assert_row(0, LEAK, 1000, 1000);
	assert_int_equal(totals.unattributed, 7000);
}

TEST(growth_counts_as_promotion_where_objects_were_moved)
{
	begin();
	TAKE(window_of(700, 0, 1), HOLDER(CACHE, [TENURE_MOVED_LATELY] = 3000),
	     HOLDER(LEAK, [TENURE_MOVED_LATELY] = 1500));
	assert_row(0, LEAK, 1000, 1000);
	assert_row(1, CACHE, 0, 0);
	assert_int_equal(totals.promoted, 1000);
}

TEST(a_holder_that_is_gone_holds_nothing)
{
	begin();
	TAKE(window_of(900, 900, 0), HOLDER("local of thread batch-1", [TENURE_LATEST] = 900));
	TAKE(window_of(0, 0, 0), HOLDER(LEAK, [TENURE_UNWATCHED] = 500));
	assert_row(0, "local of thread batch-1", 900, 0);
}

TEST(a_holder_keeps_its_row_when_its_path_gets_longer)
{
	begin();
	TAKE(window_of(100, 100, 0), HOLDER(LEAK, [TENURE_UNWATCHED] = 500, [TENURE_LATEST] = 100));
	TAKE(window_of(200, 200, 0),
	     HOLDER(LEAK "\njava.util.HashMap.table", [TENURE_UNWATCHED] = 500,
		    [TENURE_EARLIER] = 100, [TENURE_LATEST] = 200));
	assert_row(0, LEAK "\njava.util.HashMap.table", 300, 300);
}

TEST(rapid_collections_that_were_seen_as_one_do_not_hide_turnover)
{
	struct promotion_window window = { 20000, 20000, .latest_collections = 10 };

	begin();
	TAKE(window, HOLDER(CACHE, [TENURE_LATEST] = 3000),
	     HOLDER(LEAK, [TENURE_UNWATCHED] = 500, [TENURE_LATEST] = 2000));
	assert_row(0, CACHE, 18000, 3000);
	assert_row(1, LEAK, 2000, 2000);
}
