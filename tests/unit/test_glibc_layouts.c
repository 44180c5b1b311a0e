// SPDX-License-Identifier: MIT
/* glibc's malloc in the layout of each release, and with what is damaged or in swap. */
#include "tests/unit/mock_glibc.h"
#include "tests/unit/unit.h"

#define RELEASE_2_36 (&glibc_releases[4])
#define TOP_BYTES (PIECE_BYTES - TOP_AT)
#define FREE_IN_A_HEAP (BINNED_BYTES + (int64_t)FAST_CHUNKS * FAST_BYTES + TOP_BYTES)

static struct mock_glibc mock;
static int64_t claimed;

TEST(each_layout_is_recognized_by_its_contents)
{
	for (size_t i = 0; i < COUNT(glibc_releases); i++) {
		bool has_fastbins = glibc_releases[i].top_offset > 8;
		int64_t free_bytes = 2 * (has_fastbins ? FREE_IN_A_HEAP : BINNED_BYTES + TOP_BYTES);

		mock_glibc_open(&mock, &glibc_releases[i]);

		struct malloc_state found = mock_glibc_read(&mock, &claimed);

		assert_int_equal(claimed, 3 * PIECE_BYTES);
		assert_int_equal(found.arenas, 2);
		assert_int_equal(found.arena_limit, 4);
		assert_int_equal(found.mmapped, PIECE_BYTES);
		assert_int_equal(found.retained, free_bytes);
		assert_int_equal(found.free, free_bytes);
		assert_int_equal(found.allocated, 3 * PIECE_BYTES - free_bytes);
		assert_int_equal(found.used, found.allocated);
		/* Two pages in each bin, and the main arena's top. */
		assert_int_equal(found.trimmable, 6 * PAGE);
		assert_false(found.is_estimate);
	}
}

TEST(free_pages_that_are_not_resident_are_only_retained)
{
	mock_glibc_open(&mock, RELEASE_2_36);
	mock_glibc_set_page(&mock, MAIN_HEAP + 2 * PAGE, 0);
	mock_glibc_set_page(&mock, MAIN_HEAP + 3 * PAGE, PAGE_SWAPPED);

	struct malloc_state found = mock_glibc_read(&mock, &claimed);

	assert_int_equal(found.retained, 2 * FREE_IN_A_HEAP);
	assert_int_equal(found.free, 2 * FREE_IN_A_HEAP - 2 * PAGE);
	assert_int_equal(found.trimmable, 4 * PAGE);
	assert_false(found.is_estimate);
}

TEST(bin_that_stays_torn_is_found_by_a_scan_and_is_an_estimate)
{
	mock_glibc_open(&mock, RELEASE_2_36);
	*word_at(&mock, MAIN_HEAP + BINNED_AT + 16) = MAIN_HEAP + BINNED_AT;

	struct malloc_state found = mock_glibc_read(&mock, &claimed);

	assert_int_equal(found.free, 2 * FREE_IN_A_HEAP);
	assert_true(found.is_estimate);
}

TEST(fastbin_that_loops_ends_as_an_estimate)
{
	mock_glibc_open(&mock, &glibc_releases[0]);
	*word_at(&mock, MAIN_HEAP + FAST_AT + 16) = MAIN_HEAP + FAST_AT + 128;

	struct malloc_state found = mock_glibc_read(&mock, &claimed);

	assert_int_equal(found.free, 2 * FREE_IN_A_HEAP);
	assert_true(found.is_estimate);
}

TEST(free_chunk_in_swap_stays_there_and_makes_an_estimate)
{
	mock_glibc_open(&mock, RELEASE_2_36);
	mock_glibc_set_page(&mock, MAIN_HEAP + BINNED_AT, PAGE_SWAPPED);

	struct malloc_state found = mock_glibc_read(&mock, &claimed);

	assert_int_equal(found.used + found.free, 3 * PIECE_BYTES - PAGE);
	assert_true(found.is_estimate);
}

TEST(heap_behind_a_broken_ring_is_still_counted)
{
	mock_glibc_open(&mock, RELEASE_2_36);
	*word_at(&mock, SECONDARY_HEAP + 48 + 96 + 2088) = 0;

	struct malloc_state found = mock_glibc_read(&mock, &claimed);

	assert_int_equal(found.arenas, UNKNOWN);
	assert_true(found.free >= FREE_IN_A_HEAP + BINNED_BYTES);
	assert_true(found.is_estimate);
}

TEST(arena_in_swap_stays_there_and_its_heap_is_counted)
{
	mock_glibc_open(&mock, RELEASE_2_36);
	mock_glibc_set_page(&mock, SECONDARY_HEAP, PAGE_SWAPPED);

	struct malloc_state found = mock_glibc_read(&mock, &claimed);

	assert_int_equal(found.arenas, UNKNOWN);
	assert_int_equal(claimed, 3 * PIECE_BYTES);
	assert_true(found.free >= FREE_IN_A_HEAP + BINNED_BYTES);
	assert_true(found.is_estimate);
}

TEST(mmapped_chunk_that_is_not_found_makes_an_estimate)
{
	mock_glibc_open(&mock, RELEASE_2_36);
	mock_glibc_set_page(&mock, MMAPPED_CHUNK, PAGE_SWAPPED);

	struct malloc_state found = mock_glibc_read(&mock, &claimed);

	assert_int_equal(claimed, 2 * PIECE_BYTES);
	assert_int_equal(found.mmapped, PIECE_BYTES);
	assert_true(found.is_estimate);
}

TEST(main_arena_that_was_never_used_gives_no_figure)
{
	mock_glibc_open(&mock, RELEASE_2_36);
	*word_at(&mock, MAIN_ARENA + 96 + 2088) = 0;

	struct malloc_state found = mock_glibc_read(&mock, &claimed);

	assert_int_equal(found.allocator, ALLOCATOR_UNKNOWN);
	assert_int_equal(found.used, UNKNOWN);
}
