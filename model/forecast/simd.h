/* SPDX-License-Identifier: MIT */
/* Branch-free SIMD arithmetic, since the forecast runs for every collection of a log. */
#pragma once

#define LANES 4

typedef float floats __attribute__((vector_size(LANES * sizeof(float))));
typedef int masks __attribute__((vector_size(LANES * sizeof(int))));

static inline floats choose(masks which, floats if_set, floats if_not)
{
	return (floats)((which & (masks)if_set) | (~which & (masks)if_not));
}

/* Unlike libm's, these compile to one instruction. */
static inline float minf(float a, float b)
{
	return a < b ? a : b;
}

static inline float maxf(float a, float b)
{
	return a > b ? a : b;
}
