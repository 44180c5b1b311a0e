// SPDX-License-Identifier: MIT
#include "model/analysis/memory_trends.h"

#define QUARTERS 4
#define LEAST_SPAN_NS (3 * SECOND)
/* Linear growth has a third of its rise in each of the three steps between quarters. */
#define LEAST_STEP_DIVISOR 7

int64_t memory_gauge(const struct memory_parts *memory, int gauge)
{
	const struct container_memory *container = &memory->container;

	switch (gauge) {
	case GAUGE_RESIDENT:
		return memory->resident;
	case GAUGE_ALLOCATED:
		return memory->malloc.allocated;
	case GAUGE_DIRECT:
		return memory->owners.direct.bytes;
	case GAUGE_NETTY:
		return memory->owners.netty.bytes;
	case GAUGE_THREADS:
		return memory->threads;
	case GAUGE_CLASSES:
		return memory->classes;
	case GAUGE_TMPFS:
		return known_excess(container->tmpfs, known_or(container->own_tmpfs, 0));
	case GAUGE_KERNEL:
		return container->kernel;
	case GAUGE_OTHER_PROCESSES:
		return container->others;
	default:
		return memory->parts[gauge];
	}
}

void memory_trends_add(struct memory_trends *trends, struct instant when,
		       const struct memory_parts *memory)
{
	if (!trends->readings++) {
		trends->first = *memory;
		trends->period.from = when;
	}
	trends->last = *memory;
	trends->period.to = when;
	for (int gauge = 0; gauge < MEMORY_GAUGES; gauge++)
		trend_add(&trends->gauges[gauge], when, plausible(memory_gauge(memory, gauge)));
}

int64_t memory_trends_growth(const struct memory_trends *trends, int gauge)
{
	const struct trend *trend = &trends->gauges[gauge];

	if (trends->readings < 2 || !trend->count)
		return UNKNOWN;

	int64_t growth =
		trend->last.value -
		known_or(plausible(memory_gauge(&trends->first, gauge)), trend->points[0].value);

	/* A fall by exactly one would read as UNKNOWN. */
	return growth == UNKNOWN ? 0 : growth;
}

static bool can_tell_from(const struct trend *trend, int first)
{
	return trend->count - first >= QUARTERS &&
	       known_excess(trend->last.when.uptime_ns, trend->points[first].when.uptime_ns) >=
		       LEAST_SPAN_NS;
}

bool memory_trends_can_tell(const struct memory_trends *trends)
{
	return can_tell_from(&trends->gauges[GAUGE_RESIDENT], 0);
}

/* The least value in each quarter of the points from `first`. */
static void find_floors(int64_t floors[QUARTERS], const struct trend *trend, int first)
{
	for (int i = 0; i < QUARTERS; i++)
		floors[i] = INT64_MAX;
	for (int i = first; i < trend->count; i++) {
		int64_t *floor = &floors[(i - first) * QUARTERS / (trend->count - first)];

		*floor = min64(*floor, trend->points[i].value);
	}
}

/* The least value of the last quarter if the points from `first` keep rising; else UNKNOWN. */
static int64_t risen_to(const struct trend *trend, int first, int64_t least)
{
	int64_t floors[QUARTERS];

	if (!can_tell_from(trend, first))
		return UNKNOWN;
	find_floors(floors, trend, first);

	int64_t rise = floors[QUARTERS - 1] - floors[0];

	for (int i = 1; i < QUARTERS; i++)
		if (floors[i] - floors[i - 1] < max64(rise / LEAST_STEP_DIVISOR, 1))
			return UNKNOWN;
	return trend->last.value - floors[0] >= least ? floors[QUARTERS - 1] : UNKNOWN;
}

bool memory_trends_keeps_rising(const struct memory_trends *trends, int gauge, int64_t least)
{
	const struct trend *trend = &trends->gauges[gauge];
	int half = trend->count / 2;
	int64_t highest = 0;

	for (int i = 0; i < half; i++)
		highest = max64(highest, trend->points[i].value);
	return known(risen_to(trend, 0, least)) ||
	       /* A warm-up that goes on through the second half has risen further in the first. */
	       (highest - trend->points[0].value < trend->last.value - highest &&
		risen_to(trend, half, least) > highest);
}

bool memory_trends_mostly_rises(const struct memory_trends *trends, int gauge)
{
	const struct trend *trend = &trends->gauges[gauge];
	int64_t floors[QUARTERS];
	int steps = 0;

	if (!can_tell_from(trend, 0))
		return false;
	find_floors(floors, trend, 0);

	int64_t rise = floors[QUARTERS - 1] - floors[0];

	for (int i = 1; i < QUARTERS; i++)
		steps += floors[i] - floors[i - 1] >= max64(rise / LEAST_STEP_DIVISOR, 1);
	return rise > 0 && steps >= 2 && floors[QUARTERS - 1] - floors[1] >= rise / 3;
}
