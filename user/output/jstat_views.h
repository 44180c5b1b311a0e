/* SPDX-License-Identifier: MIT */
/* What each of jstat's views holds. */
#pragma once

#include <stdbool.h>

enum jstat_figure {
	FIGURE_COUNT,	  /* the sum of the counters */
	FIGURE_KILOBYTES, /* the same, in K */
	FIGURE_PERCENT,	  /* how much of a capacity is used */
	FIGURE_SECONDS,	  /* of the sum of ticks, with 3 decimals */
	FIGURE_ROUGH_SECONDS,
	FIGURE_ALL_SECONDS, /* a missing counter counts as nothing */
	FIGURE_TEXT,
};

struct jstat_column {
	const char *name;
	enum jstat_figure figure;
	const char *counters[3];
	const char *heading; /* where that is not the name */
	bool is_concurrent;
};

/*
 * A layout lists columns as NAME:NARROW:WIDE, with their widths before JDK 17 and from it. A '^'
 * after it centres the narrow column's figures; a '<' puts the heading at the left.
 */
struct jstat_view {
	const char *option;
	const char *layout;
};

extern const struct jstat_column jstat_columns[];
extern const struct jstat_view jstat_views[];
