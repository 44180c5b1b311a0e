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

void unit_add(struct CMUnitTest test);

/* A test registers itself, so none can be left out of a list. */
#define TEST(name)                                                                                 \
	static void name(void **state);                                                            \
	__attribute__((constructor)) static void add_##name(void)                                  \
	{                                                                                          \
		unit_add((struct CMUnitTest)cmocka_unit_test(name));                               \
	}                                                                                          \
	static void name(__attribute__((unused)) void **state)

/* Seeded, and the same on every machine. */
static inline uint64_t next_random(uint64_t *seed)
{
	*seed = *seed * 6364136223846793005ULL + 1442695040888963407ULL;
	return *seed >> 24;
}
