// SPDX-License-Identifier: MIT
/* NMT's tables as JDK 8 has them, in this process's memory. */
#include <unistd.h>

#include "tests/unit/unit.h"
#include "user/native/nmt.h"

static int32_t level;
static const char *const names[] = { "Compiler", "Java Heap", "Arena Chunk",
				     "Native Memory Tracking" };
/* Blocks and arenas of each category, and then all blocks. */
static const uint64_t mallocs[][2] = { { 3, 100 }, { 1, 4000 }, { 0 }, { 0 },	   { 2, 5000 },
				       { 0 },	   { 5, 50 },	{ 0 }, { 10, 160 } };
static uint64_t mmaps[][2] = { { 8192, 4096 }, { 0 }, { 0 }, { 0 } };
static struct nmt_summary summary;

static void place(struct jvm *jvm, enum symbol symbol, const void *address, size_t bytes)
{
	jvm->symbols.addresses[symbol] = (uint64_t)address;
	jvm->symbols.sizes[symbol] = bytes;
}

static enum nmt_state read_tables(int32_t new_level, size_t malloc_bytes)
{
	struct jvm jvm = { DEPTH_SYMBOLS, &jvm.process.memory, .identity.jdk = 8 };
	struct fault fault;

	level = new_level;
	assert_int_equal(process_open(&jvm.process, getpid(), &fault), 0);
	place(&jvm, SYMBOL_NMT_LEVEL, &level, sizeof(level));
	place(&jvm, SYMBOL_NMT_NAMES, names, sizeof(names));
	place(&jvm, SYMBOL_NMT_MALLOC, mallocs, malloc_bytes);
	place(&jvm, SYMBOL_NMT_MMAP, mmaps, sizeof(mmaps));
	nmt_read(&jvm, &summary);
	process_close(&jvm.process);
	return summary.state;
}

TEST(arenas_count_once_and_headers_count_as_tracking)
{
	assert_int_equal(read_tables(2, sizeof(mallocs)), NMT_READ);
	assert_int_equal(summary.count, 3);
	assert_string_equal(summary.categories[0].name, "Compiler");
	assert_int_equal(summary.categories[0].malloc, 4100);
	assert_int_equal(summary.categories[0].mmap_reserved, 8192);
	assert_int_equal(summary.categories[0].mmap_committed, 4096);
	assert_int_equal(summary.categories[1].malloc, 1000);
	assert_int_equal(summary.categories[2].malloc, 210);
}

TEST(a_heap_that_is_tracked_elsewhere_has_no_committed_size)
{
	mmaps[1][0] = GB;
	read_tables(2, sizeof(mallocs));
	mmaps[1][0] = 0;
	assert_int_equal(summary.categories[1].mmap_reserved, GB);
	assert_int_equal(summary.categories[1].mmap_committed, UNKNOWN);
}

TEST(tables_of_an_unknown_shape_are_not_guessed_at)
{
	assert_int_equal(read_tables(3, sizeof(mallocs) + WORD), NMT_HIDDEN);
	assert_int_equal(read_tables(3, 1000 * sizeof(mallocs)), NMT_HIDDEN);
	assert_int_equal(summary.count, 0);
}

TEST(tracking_that_was_shut_down_is_off)
{
	assert_int_equal(read_tables(1, sizeof(mallocs)), NMT_OFF);
}
