/* SPDX-License-Identifier: MIT */
/* How the parts of a JVM's memory change over a series of readings, in constant memory. */
#pragma once

#include "model/analysis/trend.h"

/* What is followed. The first MEMORY_PARTS are the values of enum memory_part. */
enum memory_gauge {
	GAUGE_RESIDENT = MEMORY_PARTS,
	GAUGE_ALLOCATED, /* by malloc, resident or not */
	GAUGE_DIRECT,
	GAUGE_NETTY,
	GAUGE_THREADS,
	GAUGE_CLASSES,
	/* Charged to the container, and no part of the JVM */
	GAUGE_TMPFS,
	GAUGE_KERNEL,
	GAUGE_OTHER_PROCESSES,
	MEMORY_GAUGES,
};

/* Start it zeroed. */
struct memory_trends {
	int64_t readings;
	struct period period;
	struct memory_parts first;
	struct memory_parts last;
	struct trend gauges[MEMORY_GAUGES];
};

/* `gauge` is an enum memory_part or an enum memory_gauge, here and below. */
int64_t memory_gauge(const struct memory_parts *memory, int gauge);

void memory_trends_add(struct memory_trends *trends, struct instant when,
		       const struct memory_parts *memory);

/* From the first reading that has the gauge to the last; it may be negative. Or UNKNOWN. */
int64_t memory_trends_growth(const struct memory_trends *trends, int gauge);

/* Whether there are enough readings, over enough time, to tell steady growth. */
bool memory_trends_can_tell(const struct memory_trends *trends);

/*
 * Whether its least value rose from each quarter of the period to the next, by `least` in all; or
 * did so in the second half, to a new height. A step, a sawtooth and a levelling curve do not.
 */
bool memory_trends_keeps_rising(const struct memory_trends *trends, int gauge, int64_t least);

/* The same, of any size, where one of the three steps may be lost in other code's churn. */
bool memory_trends_mostly_rises(const struct memory_trends *trends, int gauge);
