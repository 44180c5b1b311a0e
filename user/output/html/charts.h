/* SPDX-License-Identifier: MIT */
/* The figures behind the report's charts. */
#pragma once

#include <stdio.h>

#include "model/analysis/analysis.h"
#include "model/analysis/series.h"

enum chart_series {
	SERIES_SPACES,
	SERIES_WORK,
	SERIES_AGES,
	SERIES_SAMPLES,
	CHART_SERIES,
};

struct charts {
	struct series series[CHART_SERIES];
	struct forecast standing;
	int64_t allocated;
	int64_t allocated_ns;
	bool average_is_read;
	enum accuracy accuracy; /* of allocation */
	int64_t first_ns;	/* uptime */
	int64_t last_ns;
	int64_t started_at_ns; /* the wall clock at uptime zero, or UNKNOWN */
};

/* Returns whether there was memory. Free them in any case. */
bool charts_init(struct charts *charts);
void charts_free(struct charts *charts);

/* After the analysis has taken the observation. The JVM's starts them afresh. */
void charts_take(struct charts *charts, const struct observation *observation,
		 const struct analysis *analysis);

/* As one JSON object, with at most so many points in each series. It holds no text of the JVM's. */
void charts_write(struct charts *charts, FILE *out, int64_t most_points);
