// SPDX-License-Identifier: MIT
#include "user/output/html/charts.h"

#include <inttypes.h>
#include <stddef.h>

#include "user/output/gc_fields.h"

/* A time zone's offset only ever changes on a quarter of an hour. */
#define ZONE_STEP_NS (900 * SECOND)
#define MOST_ZONE_STEPS 100000

/* The columns of SERIES_WORK. */
enum {
	YOUNG_PAUSE,
	FULL_PAUSE,
	OTHER_PAUSE,
	FAILED_PAUSE,
	LONG_SAFEPOINT,
	PROMOTED,
	PREDICTED,
	LOW,
	HIGH,
	JVM_ESTIMATE,
	ALLOC_RATE,
	PROMOTION_RATE
};

/* The columns of SERIES_MEMORY that follow the parts. */
enum {
	DIRECT = MEMORY_PARTS,
	DIRECT_LIMIT,
	NETTY
};

/* web/charts.js reads the series and their columns by these names. */
static const struct {
	const char *name;
	int64_t most_points;
	const char *columns[SERIES_COLUMNS];
	enum keep keeps[SERIES_COLUMNS];
} layouts[CHART_SERIES] = {
	[SERIES_SPACES] = { "spaces",
			    MOST_POINTS,
			    { "edenHigh", "edenLow", "survivorHigh", "survivorLow", "oldHigh",
			      "oldLow", "heapHigh", "heapLow", "metaspace", "oldCapacity",
			      "heapCapacity" },
			    { KEEP_MOST, KEEP_LEAST, KEEP_MOST, KEEP_LEAST, KEEP_MOST, KEEP_LEAST,
			      KEEP_MOST, KEEP_LEAST } },
	[SERIES_WORK] = { "work",
			  MOST_POINTS,
			  { "young", "full", "other", "failed", "stop", "promoted", "predicted",
			    "low", "high", "jvmEstimate", "allocRate", "promotionRate" },
			  { [LOW] = KEEP_LEAST } },
	[SERIES_AGES] = { "ages",
			  1024,
			  { "1", "2", "3", "4", "5", "6", "7", "8", "9", "10", "11", "12", "13",
			    "14", "15" } },
	[SERIES_SAMPLES] = { "samples",
			     4096,
			     { "resident", "residentHeap", "limit", "swapped", "app", "gc", "jit",
			       "vm" } },
	[SERIES_MEMORY] = { "memory",
			    1024,
			    { [PART_HEAP] = "heap",
			      [PART_METASPACE] = "metaspace",
			      [PART_CODE] = "code",
			      [PART_GC] = "gc",
			      [PART_STACKS] = "stacks",
			      [PART_MALLOC_USED] = "mallocUsed",
			      [PART_MALLOC_FREE] = "mallocFree",
			      [PART_FILES] = "files",
			      [PART_OTHER] = "other",
			      [DIRECT] = "direct",
			      [DIRECT_LIMIT] = "directLimit",
			      [NETTY] = "netty" } },
};

/* The columns after the first `count` are unknown. */
static struct point point_at(const struct observation *observation, const int64_t *values,
			     size_t count)
{
	struct point point = { observation->uptime_ns, observation->uptime_ns };

	for (size_t i = 0; i < SERIES_COLUMNS; i++)
		point.values[i] = i < count ? values[i] : UNKNOWN;
	return point;
}

static void take_spaces(struct charts *charts, const struct observation *observation)
{
	const struct spaces *before = &observation->gc.before;
	const struct spaces *after = &observation->gc.after;
	const struct spaces *capacity = &observation->gc.capacity;
	int64_t survivor = max64(before->survivor, after->survivor);
	int64_t old = max64(before->old, after->old);
	int64_t values[] = { before->eden,    after->eden,   survivor,
			     after->survivor, old,	     after->old,
			     before->heap,    after->heap,   before->metaspace,
			     capacity->old,   capacity->heap };
	struct point point = point_at(observation, values, COUNT(values));

	point.last_ns += max64(observation->gc.pause_ns, 0);
	if (known(after->heap) || known(after->old))
		series_add(&charts->series[SERIES_SPACES], &point);
}

static void take_work(struct charts *charts, const struct observation *observation,
		      const struct analysis *analysis)
{
	const struct collection *gc = &observation->gc;
	const struct totals *totals = &analysis->totals;
	int64_t interval_ns = totals->allocated_ns - charts->allocated_ns;
	struct point point = point_at(observation, NULL, 0);
	int64_t *values = point.values;

	values[gc->outcome == OUTCOME_FAILED ? FAILED_PAUSE
	       : gc_copies_young(gc)	     ? YOUNG_PAUSE
	       : gc->kind == GC_FULL	     ? FULL_PAUSE
					     : OTHER_PAUSE] = gc->pause_ns;
	if (gc_copies_young(gc) && gc->outcome != OUTCOME_REFUSED) {
		values[PROMOTED] = gc->promoted;
		values[PREDICTED] = charts->forecast.promoted;
		values[LOW] = charts->forecast.low;
		values[HIGH] = charts->forecast.high;
		values[JVM_ESTIMATE] = charts->forecast.jvm_estimate;
	}
	if (!gc->follows) {
		values[ALLOC_RATE] = per_second(
			known_excess(totals->allocated, max64(charts->allocated, 0)), interval_ns);
		values[PROMOTION_RATE] = per_second(values[PROMOTED], interval_ns);
	}
	charts->allocated = totals->allocated;
	charts->allocated_ns = totals->allocated_ns;
	series_add(&charts->series[SERIES_WORK], &point);
	if (!gc->ages.known)
		return;
	for (int age = 1; age < AGES; age++)
		values[age - 1] = gc->ages.bytes[age];
	series_add(&charts->series[SERIES_AGES], &point);
}

static void take_sample(struct charts *charts, const struct observation *observation)
{
	const struct sample *sample = &observation->sample;
	int64_t values[] = { sample->resident,
			     sample->resident_heap,
			     sample->limits.memory_limit,
			     sample->swapped,
			     per_second(sample->cpu_ns[ROLE_APP], sample->interval_ns),
			     per_second(sample->cpu_ns[ROLE_GC], sample->interval_ns),
			     per_second(sample->cpu_ns[ROLE_JIT], sample->interval_ns),
			     per_second(sample->cpu_ns[ROLE_VM], sample->interval_ns) };
	struct point point = point_at(observation, values, COUNT(values));

	series_add(&charts->series[SERIES_SAMPLES], &point);
}

static void take_memory(struct charts *charts, const struct observation *observation)
{
	const struct memory_parts *memory = &observation->memory;
	struct point point = point_at(observation, memory->parts, MEMORY_PARTS);

	point.values[DIRECT] = memory->owners.direct.bytes;
	point.values[DIRECT_LIMIT] = memory->owners.direct.limit;
	point.values[NETTY] = memory->owners.netty.bytes;
	series_add(&charts->series[SERIES_MEMORY], &point);
}

void charts_take(struct charts *charts, const struct observation *observation,
		 const struct analysis *analysis)
{
	if (observation->type == OBSERVED_JVM) {
		for (int i = 0; i < CHART_SERIES; i++)
			charts->series[i] = (struct series){ layouts[i].keeps, charts->points[i],
							     layouts[i].most_points };
		charts->allocated = charts->allocated_ns = 0;
		charts->started_at_ns = UNKNOWN;
	}

	bool is_shown = known(observation->uptime_ns) && !observation->is_prelude;

	if (is_shown && !known(charts->started_at_ns))
		charts->started_at_ns = known_excess(observation->time_ns, observation->uptime_ns);
	if (is_shown && observation->type == OBSERVED_GC) {
		take_spaces(charts, observation);
		take_work(charts, observation, analysis);
	} else if (is_shown && observation->type == OBSERVED_SAFEPOINT) {
		struct point point = point_at(observation, NULL, 0);

		point.values[LONG_SAFEPOINT] = observation->safepoint.stopped_ns;
		series_add(&charts->series[SERIES_WORK], &point);
	} else if (is_shown && observation->type == OBSERVED_SAMPLE) {
		take_sample(charts, observation);
	} else if (is_shown && observation->type == OBSERVED_MEMORY) {
		take_memory(charts, observation);
	}
	charts->forecast = analysis->forecast;
}

static void write_column(FILE *out, const char *name, const struct series *series, size_t offset,
			 int64_t unit)
{
	fprintf(out, ",\"%s\":[", name);
	for (int64_t i = 0; i < series->count; i++) {
		int64_t value = *(const int64_t *)((const char *)&series->points[i] + offset);

		fprintf(out, known(value) ? "%s%" PRId64 : "%snull", i ? "," : "", value / unit);
	}
	fputs("]", out);
}

/* The page's tables are in the writer's local time, so the charts get its offsets from UTC. */
static void write_zones(const struct charts *charts, const struct totals *totals, FILE *out)
{
	int64_t first_ns = known_sum(charts->started_at_ns, totals->first_ns);
	int64_t last_ns = known_sum(charts->started_at_ns, totals->last_ns);
	int64_t since_ns = round_down(first_ns, ZONE_STEP_NS);
	int64_t steps = known(first_ns) ? (last_ns - since_ns) / ZONE_STEP_NS + 1 : 0;
	int64_t offset = INT64_MIN;

	fputs(",\"zones\":[", out);
	for (int64_t step = 0; step < min64(steps, MOST_ZONE_STEPS); step++) {
		int64_t time_ns = since_ns + step * ZONE_STEP_NS;

		if (zone_offset(time_ns) == offset)
			continue;
		offset = zone_offset(time_ns);
		fprintf(out, "%s{\"since\":%lld,\"offset\":%" PRId64 ",\"name\":\"%s\"}",
			step ? "," : "", time_ns / SECOND, offset, label_zone(time_ns).text);
	}
	fputs("]", out);
}

void charts_write(struct charts *charts, const struct analysis *analysis, FILE *out,
		  int64_t most_points)
{
	fprintf(out,
		known(charts->started_at_ns) ? "{\"startedAt\":%" PRId64 : "{\"startedAt\":null",
		(int64_t)(charts->started_at_ns / MILLISECOND));
	write_zones(charts, &analysis->totals, out);
	fprintf(out, ",\"averageIsRead\":%d,\"allocationAccuracy\":\"%s\"",
		analysis->policy.average_is_read,
		accuracy_names[totals_allocation_accuracy(&analysis->totals)]);
	for (int i = 0; i < CHART_SERIES; i++) {
		struct series *series = &charts->series[i];

		series_shrink(series, most_points);
		fprintf(out, ",\n\"%s\":{\"merged\":%" PRId64, layouts[i].name, series->merged);
		write_column(out, "first", series, offsetof(struct point, first_ns), MICROSECOND);
		write_column(out, "last", series, offsetof(struct point, last_ns), MICROSECOND);
		for (int column = 0; column < SERIES_COLUMNS && layouts[i].columns[column];
		     column++)
			write_column(out, layouts[i].columns[column], series,
				     offsetof(struct point, values) + column * sizeof(int64_t), 1);
		fputs("}", out);
	}
	fputs("}", out);
}
