// SPDX-License-Identifier: MIT
#include "model/analysis/metrics_state.h"

#include <string.h>

#define MINUTE (60 * SECOND)

const int64_t pause_bounds_ns[PAUSE_BUCKETS] = {
	MILLISECOND,	    2500 * MICROSECOND,
	5 * MILLISECOND,    10 * MILLISECOND,
	25 * MILLISECOND,   50 * MILLISECOND,
	100 * MILLISECOND,  250 * MILLISECOND,
	500 * MILLISECOND,  SECOND,
	2500 * MILLISECOND, 10 * SECOND,
};

/* Where a collector's MXBeans differ from the others'. */
static const struct {
	bool action_is_phase;	 /* from JDK 17 */
	bool has_pools_by_cycle; /* the sizes of its generations only change when a cycle ends */
	const char *cycle_cause;
} beans_of[COLLECTORS] = {
	[COLLECTOR_CMS] = { .cycle_cause = "No GC" },
	[COLLECTOR_SHENANDOAH] = { .action_is_phase = true, .has_pools_by_cycle = true },
};

static void take_memory(struct metrics_state *metrics, const struct memory_parts *memory)
{
	memcpy(metrics->memory_parts, memory->parts, sizeof(memory->parts));
	metrics->direct = memory->owners.direct;
	metrics->netty = memory->owners.netty;
	metrics->container = memory->container;
}

static void start(struct metrics_state *metrics, const struct observation *observation)
{
	struct memory_parts unknown;

	memory_parts_init(&unknown);
	take_memory(metrics, &unknown);
	/* After a restart with another collector, the earlier series would be stale for ever. */
	if (memcmp(&metrics->jvm.beans, &observation->jvm.beans, sizeof(metrics->jvm.beans)) != 0)
		metrics->pause_count = 0;
	metrics->jvm = observation->jvm;
	metrics->is_up = true;
	metrics->started_at_ns = known_excess(observation->time_ns, observation->uptime_ns);
	for (int i = 0; i < METRICS_STATE_COUNTERS; i++)
		metrics->earlier[i] = max64(metrics->earlier[i], metrics->totals[i]);
	metrics->pinned = 0;
	metrics->live = UNKNOWN;
	metrics->sample = (struct sample){
		.occupancy = { unknown_spaces, unknown_spaces, unknown_spaces },
		.resident = UNKNOWN,
		.resident_heap = UNKNOWN,
		.swapped = UNKNOWN,
		.threads = UNKNOWN,
		.classes = UNKNOWN,
		.limits = no_limits,
	};
}

static const char *usual_action(const struct jvm_identity *jvm, enum gc_kind kind)
{
	if (gc_kind_is_young(kind))
		return "end of minor GC";
	if (traits_of(jvm)->copies_young)
		return kind == GC_PAUSE ? "end of concurrent GC pause" : "end of major GC";
	if (kind != GC_CYCLE)
		return "end of GC pause";
	/* ZGC had a single bean before JDK 17. */
	return strcmp(jvm->beans.managers[kind], "ZGC") ? "end of GC cycle" : "end of major GC";
}

static const char *action_of(const struct jvm_identity *jvm, const struct collection *gc)
{
	if (!beans_of[jvm->collector].action_is_phase || jvm->jdk < 17 ||
	    (gc->kind != GC_FULL && !*gc->phase))
		return usual_action(jvm, gc->kind);
	return gc->kind == GC_FULL ? "Full GC" : gc->phase;
}

static const char *cause_of(const struct jvm_identity *jvm, const struct collection *gc)
{
	if (*gc->cause || *gc->phase)
		return *gc->cause ? gc->cause : gc->phase;
	return (gc->kind == GC_CYCLE ? beans_of[jvm->collector].cycle_cause : NULL) ?: "unknown";
}

/* Sanitized before they are compared, so that no two series are printed with the same labels. */
static void set_label(char *to, size_t size, const char *text)
{
	memset(to, 0, size);
	for (size_t i = 0; i + 1 < size && text[i]; i++)
		to[i] = text[i] >= ' ' && text[i] <= '~' ? text[i] : '?';
}

static struct pause_series *find_series(struct metrics_state *metrics,
					const struct pause_labels *labels, int most)
{
	struct pause_series *series = metrics->pauses;

	for (; series < metrics->pauses + metrics->pause_count; series++)
		if (!memcmp(&series->labels, labels, sizeof(*labels)))
			return series;
	if (metrics->pause_count >= most)
		return NULL;
	metrics->pause_count++;
	*series = (struct pause_series){ *labels };
	return series;
}

static struct pause_series *series_for(struct metrics_state *metrics, const struct collection *gc)
{
	const struct bean_names *beans = &metrics->jvm.beans;
	struct pause_labels labels = { gc->kind == GC_CYCLE };

	set_label(labels.manager, sizeof(labels.manager),
		  gc->generation == GENERATION_YOUNG ? beans->minor_managers[gc->kind]
						     : beans->managers[gc->kind]);
	set_label(labels.action, sizeof(labels.action), action_of(&metrics->jvm, gc));
	set_label(labels.cause, sizeof(labels.cause), cause_of(&metrics->jvm, gc));

	struct pause_series *series = find_series(metrics, &labels, PAUSE_SERIES);

	if (series)
		return series;
	set_label(labels.action, sizeof(labels.action), usual_action(&metrics->jvm, gc->kind));
	set_label(labels.cause, sizeof(labels.cause), "other");
	return find_series(metrics, &labels, MOST_PAUSE_SERIES);
}

static void note_max(struct pause_series *series, int64_t minute, int64_t ns)
{
	/* After the clock is set back, the earlier maxima go too. */
	int64_t age = minute < series->last_minute ? MAX_MINUTES : minute - series->last_minute;

	for (int i = MAX_MINUTES - 1; i >= 0; i--)
		series->max_ns[i] = i >= age ? series->max_ns[i - age] : 0;
	series->last_minute = minute;
	series->max_ns[0] = max64(series->max_ns[0], ns);
}

int64_t metrics_state_recent_max_ns(const struct pause_series *series, int64_t now_ns)
{
	int64_t age = max64(now_ns / MINUTE - series->last_minute, 0);
	int64_t max_ns = 0;

	for (int i = 0; i + age < MAX_MINUTES; i++)
		max_ns = max64(max_ns, series->max_ns[i]);
	return max_ns;
}

static void count_pause(struct metrics_state *metrics, const struct collection *gc, int64_t time_ns)
{
	int64_t ns = gc->kind == GC_CYCLE ? gc->duration_ns : gc->pause_ns;
	struct pause_series *series = known(ns) ? series_for(metrics, gc) : NULL;
	int bucket = 0;

	if (!series)
		return;
	while (bucket < PAUSE_BUCKETS && ns > pause_bounds_ns[bucket])
		bucket++;
	if (bucket < PAUSE_BUCKETS)
		series->buckets[bucket]++;
	series->count++;
	add_known(&series->total_ns, ns);
	/* By the pause's end, or a very long one would have expired before it was counted. */
	note_max(series, known_or(known_sum(time_ns, max64(gc->pause_ns, 0)), 0) / MINUTE, ns);
}

static void take_collection(struct metrics_state *metrics, const struct collection *gc,
			    int64_t time_ns)
{
	count_pause(metrics, gc, time_ns);
	metrics->pinned += gc->pinned;
	if (known(gc->after.heap) && known(gc->capacity.heap)) {
		metrics->sample.occupancy.used = gc->after;
		metrics->sample.occupancy.capacity = gc->capacity;
	}
	/* As Micrometer has it: old, after a collection that could shrink it. */
	if (gc_collects_all_of_old(&metrics->jvm, gc) ||
	    (known(gc->after.old) && gc->after.old < gc->before.old))
		metrics->live = gc->after.old;
}

static void take_sample(struct metrics_state *metrics, const struct sample *sample)
{
	struct occupancy last = metrics->sample.occupancy;

	metrics->sample = *sample;
	if (beans_of[metrics->jvm.collector].has_pools_by_cycle && *metrics->jvm.beans.pools[0]) {
		struct occupancy *now = &metrics->sample.occupancy;

		now->used.eden = last.used.eden;
		now->used.old = last.used.old;
		now->capacity.eden = last.capacity.eden;
		now->capacity.old = last.capacity.old;
	}
	/* A run's first sample covers no time. */
	metrics->sees_cpu = !known(sample->interval_ns) || known(sample->cpu_ns[ROLE_APP]);
	for (int role = 0; role < ROLES; role++)
		add_known(&metrics->cpu_ns[role], sample->cpu_ns[role]);
}

static void take_end(struct metrics_state *metrics, const struct ending *end)
{
	metrics->is_up = false;
	metrics->forecast = no_forecast;
	metrics->endings[end->kind]++;
	metrics->deaths += end->kind == ENDING_EXITED && ending_is_death(end);
	metrics->earlier[METRICS_STATE_CRASHES] += end->crashed;
	metrics->earlier[METRICS_STATE_OUT_OF_MEMORY_EXITS] += end->out_of_memory;
}

/* These are only known after two collections. Until then they are 0, if they will be known. */
static void count_bytes(int64_t *run, const struct jvm_identity *jvm, const struct totals *totals)
{
	const int64_t *counts = totals->collections;
	bool sees_bytes = source_sees_each_collection(jvm) && !traits_of(jvm)->never_collects;
	bool is_early =
		counts[GC_YOUNG] + counts[GC_MIXED] + counts[GC_FULL] + counts[GC_CYCLE] < 2;
	bool sees_promotion =
		sees_bytes && traits_of(jvm)->copies_young && !totals->promoted_unknown;

	run[METRICS_STATE_ALLOCATED] =
		known_or(totals->allocated, sees_bytes && is_early ? 0 : UNKNOWN);
	run[METRICS_STATE_PROMOTED] = known_or(totals->promoted, sees_promotion ? 0 : UNKNOWN);
}

static void count_scores(int64_t *run, const struct jvm_identity *jvm,
			 const struct scoreboard *board)
{
	/* Forecasts are made from what was promoted. */
	bool has_forecasts = known(run[METRICS_STATE_PROMOTED]);

	run[METRICS_STATE_SCORED] = has_forecasts ? board->scored : UNKNOWN;
	run[METRICS_STATE_IN_RANGE] = has_forecasts ? board->in_range : UNKNOWN;
	run[METRICS_STATE_OUR_ERROR] = has_forecasts ? board->our_error : UNKNOWN;
	run[METRICS_STATE_JVM_ERROR] = has_forecasts ? board->jvm_error : UNKNOWN;
	run[METRICS_STATE_WARNINGS] = has_forecasts ? board->warnings : UNKNOWN;
	run[METRICS_STATE_FAILURES_WARNED] =
		has_forecasts ? totals_if_seen(board->failures_warned, jvm, EVENT_FAILURE)
			      : UNKNOWN;
}

static void add_up(struct metrics_state *metrics, const struct analysis *analysis)
{
	const struct jvm_identity *jvm = &analysis->jvm;
	const struct totals *totals = &analysis->totals;
	bool can_look = traits_of(jvm)->copies_young;
	int64_t run[METRICS_STATE_COUNTERS] = {
		[METRICS_STATE_FAILURES] = totals_if_seen(totals->failures, jvm, EVENT_FAILURE),
		[METRICS_STATE_PINNED] =
			traits_of(jvm)->shares_regions
				? totals_if_seen(metrics->pinned, jvm, EVENT_FAILURE)
				: UNKNOWN,
		[METRICS_STATE_SKIPPED_YOUNG] =
			totals_if_seen(totals->refusals, jvm, EVENT_FAILURE),
		[METRICS_STATE_STALLS] = totals_if_seen(totals->stalled.count, jvm, EVENT_STALL),
		[METRICS_STATE_STALLED_NS] =
			totals_if_seen(totals->stalled.stalled_ns, jvm, EVENT_STALL),
		[METRICS_STATE_OUT_OF_MEMORY] =
			totals_if_seen(totals->out_of_memory, jvm, EVENT_OUT_OF_MEMORY),
		/* take_end() counts the next two. */
		[METRICS_STATE_OUT_OF_MEMORY_EXITS] = totals_if_seen(0, jvm, EVENT_OUT_OF_MEMORY),
		[METRICS_STATE_CRASHES] = 0,
		[METRICS_STATE_LOOKS] = can_look ? totals->looks[LOOK_MADE] : UNKNOWN,
		[METRICS_STATE_LOOKS_SKIPPED] = can_look ? totals_looks_skipped(totals) : UNKNOWN,
		[METRICS_STATE_STOPPED_NS] =
			known_sum(totals->pause_ns, totals->other_safepoint_ns),
		[METRICS_STATE_LOST_EVENTS] = totals->lost_events,
		[METRICS_STATE_LOST_COLLECTIONS] =
			totals_if_seen(totals->lost_collections, jvm, EVENT_COLLECTION),
	};

	count_bytes(run, jvm, totals);
	count_scores(run, jvm, &analysis->board);
	for (int i = 0; i < METRICS_STATE_COUNTERS; i++)
		metrics->totals[i] = known_sum(metrics->earlier[i], run[i]);
}

void metrics_state_take(struct metrics_state *metrics, const struct observation *observation,
			const struct analysis *analysis)
{
	metrics->forecast = analysis->forecast;
	if (observation->type == OBSERVED_JVM)
		start(metrics, observation);
	if (observation->type == OBSERVED_GC)
		take_collection(metrics, &observation->gc, observation->time_ns);
	if (observation->type == OBSERVED_SAMPLE)
		take_sample(metrics, &observation->sample);
	if (observation->type == OBSERVED_MEMORY)
		take_memory(metrics, &observation->memory);
	if (observation->type == OBSERVED_END)
		take_end(metrics, &observation->end);
	add_up(metrics, analysis);
}
