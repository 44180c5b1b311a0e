// SPDX-License-Identifier: MIT
/* A set of a block's words agrees with an array of flags, in each of its forms. */
#include "tests/unit/unit.h"

#include "tests/unit/plain_workspace.h"
#include "user/tracer/offset_set.h"

static void assert_same(const struct offset_set *set, const bool *flags)
{
	uint32_t expected = 0;
	uint32_t listed = 0;

	for (uint32_t word = 0; word < SET_WORDS; word++) {
		assert_int_equal(offset_set_has(set, word), flags[word]);
		assert_true(flags[word] || !offset_set_surely_has(set, word));
		expected += flags[word];
	}
	for (uint32_t position = 0, word; offset_set_next(set, &position, &word); listed++)
		assert_true(flags[word]);
	assert_int_equal(listed, expected);
	assert_int_equal(set->count, expected);
}

TEST(a_set_of_any_size_has_what_was_added_and_its_memory_is_used_again)
{
	struct plain_workspace plain;
	struct piece_pool pool = { plain_workspace_init(&plain, 1), PTHREAD_MUTEX_INITIALIZER };
	const uint8_t *used_end = NULL;
	unsigned seed = 1;

	for (uint32_t size = 200; size--;) {
		struct offset_set set = { 0 };
		struct offset_set copy = { 0 };
		bool flags[SET_WORDS] = { 0 };

		for (uint32_t i = 0; i < 2 * size; i++) {
			uint32_t word = i % 2 ? SET_WORDS - 1 : (uint32_t)rand_r(&seed) % SET_WORDS;

			flags[word] = true;
			assert_true(offset_set_add(&set, &pool, word));
		}
		assert_true(offset_set_merge(&copy, &pool, &set));
		assert_same(&set, flags);
		assert_same(&copy, flags);
		offset_set_clear(&set, &pool);
		offset_set_clear(&copy, &pool);
		used_end = size > 20 ? pool.arena.at : used_end;
	}
	assert_ptr_equal(pool.arena.at, used_end);
	arena_free(&pool.arena, pool.workspace);
	assert_int_equal(plain.bytes, 0);
}
