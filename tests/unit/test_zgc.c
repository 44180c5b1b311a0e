// SPDX-License-Identifier: MIT
/* The colours of ZGC's pointers, and its forwarding tables, in this process's memory. */
#include <stdlib.h>

#include "tests/unit/unit.h"
#include "user/heap/zgc_forwardings.h"

#define OFFSET_MASK ((1ULL << 42) - 1)
#define MARKED_0 (1ULL << 42)
#define MARKED_1 (1ULL << 43)
#define REMAPPED (1ULL << 44)
#define FINALIZABLE (1ULL << 45)

#define YOUNG (1U << ZGC_YOUNG)
#define OLD (1U << ZGC_OLD)
#define PAGE_BYTES (1ULL << ZGC_GRANULE_SHIFT)
#define PLACES (PAGE_BYTES / WORD)
#define MOST_SLOTS 4096

static const struct zgc_pointers single = { false, OFFSET_MASK, REMAPPED };
static const struct zgc_pointers generational = { true, OFFSET_MASK, OFFSET_MASK + 1 };

TEST(only_the_colour_of_the_last_relocations_marking_is_stale)
{
	const struct zgc_state states[] = {
		{ REMAPPED, { 2 }, { ZGC_RELOCATE } },
		{ MARKED_0, { 3 }, { ZGC_MARK } },
		{ MARKED_0, { 3 }, { ZGC_MARK_COMPLETE } },
	};

	for (size_t i = 0; i < COUNT(states); i++) {
		assert_true(zgc_is_consistent(&single, &states[i]));
		assert_true(zgc_stale_generations(&single, &states[i], MARKED_1));
		assert_true(zgc_stale_generations(&single, &states[i], MARKED_1 | FINALIZABLE));
		assert_false(zgc_stale_generations(&single, &states[i], MARKED_0));
		assert_false(zgc_stale_generations(&single, &states[i], REMAPPED));
	}
	assert_false(
		zgc_is_consistent(&single, &(struct zgc_state){ MARKED_1, { 3 }, { ZGC_MARK } }));
}

/* `inverted` holds the remap bits on aarch64. */
static void check_generations(uint64_t inverted)
{
	/* Two young cycles and one old one have run. */
	struct zgc_state state = { 0x4910 ^ inverted, { 3, 2 }, { ZGC_RELOCATE, ZGC_RELOCATE } };

	assert_true(zgc_is_consistent(&generational, &state));
	assert_int_equal(zgc_stale_generations(&generational, &state, 0x4620 ^ inverted), 0);
	assert_int_equal(zgc_stale_generations(&generational, &state, 0x8910 ^ inverted), YOUNG);
	assert_int_equal(zgc_stale_generations(&generational, &state, 0x1910 ^ inverted), OLD);
	assert_int_equal(zgc_stale_generations(&generational, &state, 0x2910 ^ inverted),
			 YOUNG | OLD);
	assert_int_equal(zgc_stale_generations(&generational, &state, 0x2930 ^ inverted), OLD);
	state.sequences[ZGC_OLD]++;
	assert_false(zgc_is_consistent(&generational, &state));
}

TEST(the_remap_bits_name_the_generations_that_have_relocated)
{
	check_generations(0);
	check_generations(0xf000);
}

TEST(a_frame_has_the_colour_of_the_newest_watermark_that_covers_it)
{
	struct stack_colours colours = { 3, 0x1000, 2, { { 1, 0 }, { 2, 0x2000 } } };

	assert_int_equal(zgc_frame_colour(&colours, 0), 3);
	assert_int_equal(zgc_frame_colour(&colours, 0x1000), 3);
	assert_int_equal(zgc_frame_colour(&colours, 0x1008), 2);
	assert_int_equal(zgc_frame_colour(&colours, 0x2008), 1);
	colours.newest_end = 0;
	assert_int_equal(zgc_frame_colour(&colours, 0x2008), 3);
}

static ssize_t read_here(const struct memory *memory, const struct iovec *local,
			 const struct iovec *remote, size_t count)
{
	ssize_t bytes = 0;

	(void)memory;
	for (size_t i = 0; i < count; bytes += (ssize_t)local[i++].iov_len)
		memcpy(local[i].iov_base, remote[i].iov_base, local[i].iov_len);
	return bytes;
}

static struct memory memory = { .readv = read_here };
static struct jvm jvm = { .memory = &memory };
static uint64_t slots[MOST_SLOTS];
static const struct zgc_forwarding second_page = { PAGE_BYTES, 2 * PAGE_BYTES, 0, MOST_SLOTS, 3 };

static int add_table(struct zgc_forwardings *copy, bool is_first_format)
{
	struct zgc_heap heap = {
		.jvm = &jvm, .pointers = single, .granules = 4, .forwards_in_pages = is_first_format
	};
	struct zgc_forwarding forwarding = second_page;

	forwarding.entries = (uint64_t)slots;
	return zgc_forwardings_add(copy, &heap, 0, &forwarding);
}

static void check_random_table(uint64_t seed)
{
	struct zgc_forwardings copy = { .state = { REMAPPED, { 2 }, { ZGC_RELOCATE } } };
	bool is_first_format = seed % 2;
	uint64_t *expected = calloc(PLACES, sizeof(*expected));
	uint64_t tries = seed ? next_random(&seed) % (MOST_SLOTS / 2) : 0;

	assert_non_null(expected);
	memset(slots, is_first_format ? 255 : 0, sizeof(slots));
	for (uint64_t i = 0; i < tries; i++) {
		uint64_t index = i ? next_random(&seed) % PLACES : PLACES - 1;
		uint64_t to = (next_random(&seed) * WORD | WORD) & OFFSET_MASK;

		if (expected[index])
			continue;
		expected[index] = to;
		slots[2 * i] = is_first_format ? index << 42 | to : index << 46 | to << 1 | 1;
	}
	assert_int_equal(add_table(&copy, is_first_format), 0);
	for (uint64_t i = 0, at = PAGE_BYTES; i < PLACES; i++, at += WORD) {
		assert_int_equal(zgc_forwardings_forward(&copy, &single, at, MARKED_1),
				 expected[i] ?: at);
		assert_int_equal(zgc_forwardings_forward(&copy, &single, at, REMAPPED), at);
	}
	assert_int_equal(zgc_forwardings_forward(&copy, &single, WORD, MARKED_1), WORD);
	zgc_forwardings_clear(&copy, 0);
	free(expected);
}

TEST(a_copied_table_forwards_its_entries_and_nothing_else)
{
	for (uint64_t seed = 0; seed < 8; seed++)
		check_random_table(seed);
}

TEST(a_table_that_no_page_could_have_is_refused)
{
	struct zgc_forwardings copy = { 0 };

	memset(slots, 255, sizeof(slots));
	slots[0] = PLACES << 42;
	assert_int_equal(add_table(&copy, true), -EINVAL);
	slots[0] = 0;
	assert_int_equal(add_table(&copy, true), 0);
	assert_int_equal(add_table(&copy, true), -EINVAL);
	zgc_forwardings_clear(&copy, 0);
}
