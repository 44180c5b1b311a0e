/* SPDX-License-Identifier: MIT */
/* What every unit test includes. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

/* The product has a fail() of its own. */
#undef fail
#undef fail_msg

#define TEST(name) static void name(__attribute__((unused)) void **state)

#define RUN_TESTS(...)                                                                             \
	int main(void)                                                                             \
	{                                                                                          \
		const struct CMUnitTest tests[] = { __VA_ARGS__ };                                 \
                                                                                                   \
		return cmocka_run_group_tests_name(__FILE__, tests, NULL, NULL);                   \
	}

#define T(name) cmocka_unit_test(name)

/* Seeded, and the same on every machine. */
static inline uint64_t next_random(uint64_t *seed)
{
	*seed = *seed * 6364136223846793005ULL + 1442695040888963407ULL;
	return *seed >> 24;
}
