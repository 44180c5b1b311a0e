/* SPDX-License-Identifier: MIT */
/* What each of jstat's views holds. */
#pragma once

#include <stdbool.h>

enum jstat_value_kind {
	VALUE_COUNT,	      /* the sum of the counters */
	VALUE_KILOBYTES,      /* the same, in K */
	VALUE_PERCENT,	      /* how much of a capacity is used */
	VALUE_SECONDS,	      /* of the sum of ticks, with 3 decimals */
	VALUE_COARSE_SECONDS, /* with 2 */
	VALUE_TOTAL_SECONDS,  /* with 3, and a missing counter counts as 0 */
	VALUE_UPTIME,
	VALUE_TEXT,
};

struct jstat_column {
	const char *name;
	enum jstat_value_kind kind;
	const char *counters[3];
	const char *heading; /* where that is not the name */
	bool is_concurrent;
};

/*
 * A layout lists columns as NAME:NARROW:WIDE, with their widths before JDK 17 and from it. A '^'
 * after it centres the narrow column's values; a '<' puts the heading at the left.
 */
struct jstat_view {
	const char *option;
	const char *layout;
};

extern const struct jstat_column jstat_columns[];
extern const struct jstat_view jstat_views[];
