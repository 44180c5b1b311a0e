// SPDX-License-Identifier: MIT
#include "model/analysis/trend.h"

#define FIRST_STEP_NS (SECOND / 4)
#define LEAST_POINTS 4
#define LEAST_SPAN_NS (4 * SECOND)

static struct trend_point lower(struct trend_point earlier, struct trend_point later)
{
	return later.value < earlier.value ? later : earlier;
}

void trend_add(struct trend *trend, struct instant when, int64_t value)
{
	struct trend_point point = { when, value };

	if (!known(value) || !known(when.uptime_ns))
		return;
	trend->last = point;
	if (when.uptime_ns < trend->next_ns) {
		trend->points[trend->count - 1] = lower(trend->points[trend->count - 1], point);
		return;
	}
	if (trend->count == TREND_POINTS) {
		trend->count /= 2;
		for (int i = 0; i < trend->count; i++)
			trend->points[i] = lower(trend->points[2 * i], trend->points[2 * i + 1]);
		trend->step_ns = known_excess(when.uptime_ns, trend->points[0].when.uptime_ns) /
				 trend->count;
	}
	trend->points[trend->count++] = point;
	trend->next_ns = known_sum(when.uptime_ns, max64(trend->step_ns, FIRST_STEP_NS));
}

static int64_t span_ns(const struct trend *trend, int first)
{
	return known_excess(trend->last.when.uptime_ns, trend->points[first].when.uptime_ns);
}

int trend_index(const struct trend *trend, int first, double part)
{
	int64_t later_ns = (int64_t)((1 - part) * (double)span_ns(trend, first));
	int at = first;

	while (at + 1 < trend->count && span_ns(trend, at + 1) >= later_ns)
		at++;
	return at;
}

bool trend_is_long_enough(const struct trend *trend)
{
	return trend->count >= LEAST_POINTS && span_ns(trend, 0) >= LEAST_SPAN_NS;
}

static bool grows_from(const struct trend *trend, int first, int64_t least)
{
	int64_t start = trend->points[first].value;
	int64_t at_one_third = trend->points[trend_index(trend, first, 1.0 / 3)].value;
	int64_t at_two_thirds = trend->points[trend_index(trend, first, 2.0 / 3)].value;
	int64_t rise = trend->last.value - start;

	return span_ns(trend, first) >= LEAST_SPAN_NS && rise >= max64(least, start / 4) &&
	       min64(min64(at_one_third - start, at_two_thirds - at_one_third),
		     trend->last.value - at_two_thirds) >= rise / 6;
}

bool trend_keeps_growing(const struct trend *trend, int64_t least, struct growth *growth)
{
	int64_t highest = 0;

	for (int i = 0; i < trend->count; i++)
		highest = max64(highest, trend->points[i].value);
	if (trend->last.value < highest - highest / 20)
		return false;
	for (int first = 0; first < trend->count; first++) {
		if (!grows_from(trend, first, least))
			continue;
		while (trend->points[first + 1].value <= trend->points[first].value)
			first++;
		*growth = (struct growth){ trend->points[first], trend->last };
		return true;
	}
	return false;
}
