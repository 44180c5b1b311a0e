// SPDX-License-Identifier: MIT
#include "model/tune/live_sizes.h"

#include <math.h>

static struct live_point larger(struct live_point one, struct live_point other)
{
	return one.bytes > other.bytes ? one : other;
}

void live_sizes_take(struct live_sizes *live, struct live_point size)
{
	if (!known(size.bytes) || (size.is_bound && live->measured))
		return;
	if (!size.is_bound) {
		if (!live->measured++)
			live->count = live->doublings = 0;
		live->most_measured = max64(live->most_measured, size.bytes);
	}
	/* A trace is sent some time after the moment that it holds for. */
	if (live->count)
		size.clock = fmax(size.clock, live->sizes[live->count - 1].clock);
	if (live->count && live->merged < (int64_t)1 << live->doublings) {
		live->sizes[live->count - 1] = larger(live->sizes[live->count - 1], size);
		live->merged++;
		return;
	}
	if (live->count == MOST_LIVE_SIZES) {
		for (int at = 0; at < MOST_LIVE_SIZES; at += 2)
			live->sizes[at / 2] = larger(live->sizes[at], live->sizes[at + 1]);
		live->count /= 2;
		live->doublings++;
	}
	live->sizes[live->count++] = size;
	live->merged = 1;
}

double live_sizes_growth(const struct live_sizes *live)
{
	if (live->count < 2)
		return NAN;

	const struct live_point *middle = &live->sizes[(live->count - 1) / 2];
	const struct live_point *last = &live->sizes[live->count - 1];

	/* Two sizes close in time differ by chance, and that is no rate. */
	return (double)max64(live_point_ordinary(last) - live_point_ordinary(middle), 0) /
	       fmax(fmax(last->clock - middle->clock, last->clock / 2), 1);
}
