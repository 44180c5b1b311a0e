/* SPDX-License-Identifier: MIT */
/* The data series behind the report's charts. */
#pragma once

#include <stdio.h>

#include "model/analysis/analysis.h"
#include "model/analysis/series.h"

enum chart_series {
	SERIES_SPACES,
	SERIES_WORK,
	SERIES_AGES,
	SERIES_SAMPLES,
	SERIES_MEMORY,
	CHART_SERIES,
};

#define MOST_POINTS 8192

/* Some megabytes, of which only the points in use are ever touched. */
struct charts {
	struct series series[CHART_SERIES];
	struct forecast forecast; /* made before the collection that comes next */
	int64_t allocated;
	int64_t allocated_ns;
	int64_t started_at_ns; /* the wall clock at uptime zero, or UNKNOWN */
	struct point points[CHART_SERIES][MOST_POINTS];
};

/* After the analysis has taken the observation. An OBSERVED_JVM starts them afresh. */
void charts_take(struct charts *charts, const struct observation *observation,
		 const struct analysis *analysis);

/* As one JSON object, with at most so many points in each series. It holds no text of the JVM's. */
void charts_write(struct charts *charts, const struct analysis *analysis, FILE *out,
		  int64_t most_points);
