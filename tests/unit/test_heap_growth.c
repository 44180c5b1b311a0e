// SPDX-License-Identifier: MIT
/* Matching the holders of two snapshots. */
#include "model/analysis/heap_growth.h"
#include "model/text.h"
#include "tests/unit/unit.h"

static struct heap_summary earlier;
static struct heap_summary later;

static void add(struct heap_summary *summary, const char *path, const char *class, int64_t mb)
{
	struct holder holder = { { mb, mb * MB }, 1, { UNKNOWN, UNKNOWN }, UNKNOWN, mb < 10 };

	TEXT_COPY(holder.path, path);
	TEXT_COPY(holder.class, class);
	assert_true(ARRAY_PUSH(&summary->holders, holder));
}

static void assert_growth(size_t rank, const char *path, int64_t bytes)
{
	assert_true(rank < later.holders.count);
	assert_string_equal(later.holders.items[rank].path, path);
	assert_int_equal(later.holders.items[rank].growth, bytes);
}

static void end(size_t holders)
{
	assert_int_equal(later.holders.count, holders);
	heap_summary_free(&earlier);
	heap_summary_free(&later);
	earlier = later = (struct heap_summary){ 0 };
}

TEST(a_small_leak_comes_before_a_large_cache_and_is_shown)
{
	add(&earlier, "static A.cache\nMap.table", "Node[]", 900);
	add(&earlier, "static A.cache2\nMap.table", "Node[]", 100);
	add(&earlier, "static A.seen\nMap.table", "Node[]", 2);
	add(&later, "static A.cache\nMap.table", "Node[]", 900);
	add(&later, "static A.cache2\nMap.table", "Node[]", 90);
	add(&later, "static A.seen\nMap.table", "Node[]", 5);
	add(&later, "static A.cache3", "byte[]", 1);
	heap_growth_rank(&later, &earlier);
	assert_growth(0, "static A.seen\nMap.table", 3 * MB);
	assert_growth(1, "static A.cache3", MB);
	assert_growth(2, "static A.cache\nMap.table", 0);
	assert_growth(3, "static A.cache2\nMap.table", -10 * MB);
	assert_false(later.holders.items[0].is_minor);
	end(4);
}

TEST(holders_that_are_cut_at_other_depths_are_matched)
{
	add(&earlier, "static A.a\nSession.cart", "List", 30);
	add(&earlier, "static A.a\njava.util.HashMap.table[]", "Node", 20);
	add(&later, "static A.a\njava.util.HashMap.table", "Node[]", 54);
	add(&earlier, "static A.b", "Map", 70);
	add(&later, "static A.b\nMap.table[]", "Node", 73);
	add(&earlier, "thread local A.c of thread pool-*\nList.array", "Object[]", 10);
	add(&later, "thread local A.c of thread pool-12\nList.array", "Object[]", 12);
	heap_growth_rank(&later, &earlier);
	assert_growth(0, "static A.a\njava.util.HashMap.table", 4 * MB);
	assert_growth(1, "static A.b\nMap.table[]", 3 * MB);
	assert_growth(2, "thread local A.c of thread pool-12\nList.array", 2 * MB);
	end(3);
}

TEST(a_holder_that_another_path_now_leads_to_has_not_grown_by_its_size)
{
	add(&earlier, "local of thread main in A.run\nStore.rows", "List", 500);
	add(&later, "static A.store\nStore.rows", "List", 501);
	add(&later, "static A.store\nStore.log", "List", 20);
	heap_growth_rank(&later, &earlier);
	assert_growth(0, "static A.store\nStore.log", 20 * MB);
	assert_growth(1, "static A.store\nStore.rows", MB);
	end(2);
}

TEST(parts_of_an_earlier_holder_grow_as_one_unless_it_was_small)
{
	add(&earlier, "static A.large", "Service", 100);
	add(&later, "static A.large\nService.x", "List", 95);
	add(&later, "static A.large\nService.y", "List", 15);
	add(&earlier, "static A.small", "Service", 4);
	add(&later, "static A.small\nService.x", "List", 60);
	add(&later, "static A.small\nService.y", "List", 20);
	heap_growth_rank(&later, &earlier);
	assert_growth(0, "static A.small\nService.x", 57 * MB);
	assert_growth(1, "static A.small\nService.y", 19 * MB);
	assert_growth(2, "static A.large", 10 * MB);
	assert_int_equal(later.holders.items[2].retained.bytes, 110 * MB);
	end(3);
}

TEST(what_a_partial_snapshot_lacks_has_unknown_growth)
{
	struct heap_class class = { { 1, 64 }, .name = "Kept" };

	earlier.totals.reading.quality = HEAP_PARTIAL;
	assert_true(ARRAY_PUSH(&earlier.classes, class));
	class.reachable.bytes = 16;
	assert_true(ARRAY_PUSH(&later.classes, class));
	TEXT_COPY(class.name, "Missed");
	assert_true(ARRAY_PUSH(&later.classes, class));
	add(&earlier, "static A.read", "List", 10);
	add(&later, "static A.missed", "List", 500);
	add(&later, "static A.read", "List", 11);
	heap_growth_rank(&later, &earlier);
	assert_growth(0, "static A.read", MB);
	assert_growth(1, "static A.missed", UNKNOWN);
	assert_int_equal(later.classes.items[0].growth, -48);
	assert_int_equal(later.classes.items[1].growth, UNKNOWN);
	end(2);
}
