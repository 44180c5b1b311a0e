// SPDX-License-Identifier: MIT
#include "model/analysis/series.h"

static void merge(const struct series *series, struct point *into, const struct point *next)
{
	into->last_ns = max64(into->last_ns, next->last_ns);
	for (int i = 0; i < SERIES_COLUMNS; i++) {
		int64_t *kept = &into->values[i];
		int64_t value = next->values[i];

		if (series->keeps[i] == KEEP_MOST || !known(*kept))
			*kept = max64(*kept, value);
		else
			*kept = min64(*kept, known_or(value, *kept));
	}
}

void series_shrink(struct series *series, int64_t most)
{
	while (series->count > most) {
		for (int64_t i = 0; i < series->count; i++) {
			if (i % 2)
				merge(series, &series->points[i / 2], &series->points[i]);
			else
				series->points[i / 2] = series->points[i];
		}
		series->count = (series->count + 1) / 2;
		series->in_last = series->merged *= 2;
	}
}

void series_add(struct series *series, const struct point *point)
{
	if (series->count && series->in_last < series->merged) {
		merge(series, &series->points[series->count - 1], point);
		series->in_last++;
		return;
	}
	series_shrink(series, series->room - 1);
	series->merged = max64(series->merged, 1);
	series->points[series->count++] = *point;
	series->in_last = 1;
}
