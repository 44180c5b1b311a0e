/* SPDX-License-Identifier: MIT */
/* Sizes, counts and durations are never negative, which leaves -1 for "unknown". Reals use NAN. */
#pragma once

#include <math.h>
#include <stdbool.h>
#include <stdint.h>

#define UNKNOWN (-1)

#define KB 1024LL
#define MB (1024 * KB)
#define GB (1024 * MB)
#define WORD 8

#define MICROSECOND 1000LL
#define MILLISECOND (1000 * MICROSECOND)
#define SECOND (1000 * MILLISECOND)

/* No real size or duration comes near this, and sums of a few hundred cannot overflow. */
#define PLAUSIBLE_MAX (1LL << 54)

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))

static inline bool known(int64_t value)
{
	return value >= 0;
}

static inline int64_t min64(int64_t a, int64_t b)
{
	return a < b ? a : b;
}

static inline int64_t max64(int64_t a, int64_t b)
{
	return a > b ? a : b;
}

static inline int64_t round_down(int64_t value, int64_t step)
{
	return value / step * step;
}

static inline int64_t divide_up(int64_t value, int64_t step)
{
	return (value + step - 1) / step;
}

static inline int64_t round_up(int64_t value, int64_t step)
{
	return divide_up(value, step) * step;
}

/* A number from outside, or UNKNOWN if it cannot be a size or a duration. */
static inline int64_t plausible(uint64_t value)
{
	return value < PLAUSIBLE_MAX ? (int64_t)value : UNKNOWN;
}

static inline int64_t known_or(int64_t value, int64_t otherwise)
{
	return known(value) ? value : otherwise;
}

static inline int64_t known_sum(int64_t a, int64_t b)
{
	int64_t sum;

	return known(a) && known(b) && !__builtin_add_overflow(a, b, &sum) ? sum : UNKNOWN;
}

/* a - b, and at least zero. */
static inline int64_t known_excess(int64_t a, int64_t b)
{
	return known(a) && known(b) ? max64(a - b, 0) : UNKNOWN;
}

static inline int64_t known_product(int64_t a, int64_t b)
{
	int64_t product;

	return known(a) && known(b) && !__builtin_mul_overflow(a, b, &product) ? plausible(product)
									       : UNKNOWN;
}

/* Adds to a total that stays unknown until something known comes. */
static inline void add_known(int64_t *total, int64_t value)
{
	if (known(value))
		*total = known_or(known_sum(known_or(*total, 0), value), INT64_MAX);
}

static inline double percentage(int64_t part, int64_t whole)
{
	return known(part) && whole > 0 ? 100.0 * (double)part / (double)whole : NAN;
}

static inline int64_t per_second(int64_t amount, int64_t ns)
{
	double rate = ns > 0 ? (double)amount * SECOND / (double)ns : 0;

	if (!known(amount) || ns <= 0)
		return UNKNOWN;
	return rate < (double)PLAUSIBLE_MAX ? (int64_t)rate : PLAUSIBLE_MAX;
}
