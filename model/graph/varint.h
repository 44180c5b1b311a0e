/* SPDX-License-Identifier: MIT */
/* LEB128 numbers in the graph's own memory, which needs no check of bounds. */
#pragma once

#include <stdint.h>

#define VARINT_MOST_BYTES 10

static inline uint8_t *varint_put(uint8_t *at, uint64_t value)
{
	for (; value >= 128; value >>= 7)
		*at++ = value | 128;
	*at++ = value;
	return at;
}

static inline uint64_t varint_take(const uint8_t **from)
{
	const uint8_t *at = *from;
	uint64_t value = *at & 127;

	for (int shift = 7; *at++ >= 128; shift += 7)
		value |= (uint64_t)(*at & 127) << shift;
	*from = at;
	return value;
}

/* The step from `base` to `value`, as a number that is small for a short step either way. */
static inline uint64_t step_between(uint64_t base, uint64_t value)
{
	return (value - base) << 1 ^ -((value - base) >> 63);
}

static inline uint64_t step_from(uint64_t base, uint64_t step)
{
	return base + (step >> 1 ^ -(step & 1));
}
