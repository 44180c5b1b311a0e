// SPDX-License-Identifier: MIT
#include "model/book.h"

#include <string.h>

const int64_t pause_bounds_ns[PAUSE_BUCKETS] = {
	MILLISECOND,	    2500 * MICROSECOND,
	5 * MILLISECOND,    10 * MILLISECOND,
	25 * MILLISECOND,   50 * MILLISECOND,
	100 * MILLISECOND,  250 * MILLISECOND,
	500 * MILLISECOND,  SECOND,
	2500 * MILLISECOND, 10 * SECOND,
};

void book_init(struct book *book)
{
	*book = (struct book){ .totals = { .allocated = UNKNOWN, .promoted = UNKNOWN } };
}

static void start(struct book *book, const struct observation *observation)
{
	book->jvm = observation->jvm;
	book->is_up = true;
	book->started_at_ns = known_excess(observation->time_ns, observation->uptime_ns);
	book->earlier = book->totals;
	book->live = UNKNOWN;
	book->sample = (struct sample){
		.occupancy = { unknown_spaces, unknown_spaces, unknown_spaces },
		.resident = UNKNOWN,
		.resident_heap = UNKNOWN,
		.swapped = UNKNOWN,
		.threads = UNKNOWN,
		.limits = no_limits,
	};
}

static struct pause_series *series_for(struct book *book, enum gc_kind kind, const char *cause)
{
	for (int round = 0;; round++, cause = "other") {
		for (struct pause_series *series = book->pauses;
		     series < book->pauses + book->pause_count; series++)
			if (series->kind == kind && !strcmp(series->cause, cause))
				return series;
		if (round || book->pause_count < PAUSE_SERIES)
			break;
	}

	struct pause_series *series = &book->pauses[book->pause_count++];

	series->kind = kind;
	memcpy(series->cause, cause, strlen(cause) + 1);
	return series;
}

static void count_pause(struct book *book, const struct collection *gc)
{
	int64_t ns = gc->kind == GC_CYCLE ? gc->duration_ns : gc->pause_ns;
	char cause[sizeof(gc->cause)];
	int bucket = 0;

	if (!known(ns))
		return;
	/* Two causes that differ must not be shown alike. */
	memcpy(cause, gc->cause[0] ? gc->cause : gc->phase,
	       gc->cause[0] ? sizeof(cause) : sizeof(gc->phase));
	for (char *at = cause; *at; at++)
		*at = *at >= ' ' && *at <= '~' ? *at : '?';

	struct pause_series *series =
		series_for(book, gc->kind == GC_MIXED ? GC_YOUNG : gc->kind, cause);

	while (bucket < PAUSE_BUCKETS && ns > pause_bounds_ns[bucket])
		bucket++;
	if (bucket < PAUSE_BUCKETS)
		series->buckets[bucket]++;
	series->count++;
	tally(&series->total_ns, ns);
}

static void take_collection(struct book *book, const struct collection *gc)
{
	count_pause(book, gc);
	if (known(gc->after.heap) && known(gc->capacity.heap)) {
		book->sample.occupancy.used = gc->after;
		book->sample.occupancy.capacity = gc->capacity;
	}
	/* As Micrometer has it: old, after a collection that could shrink it. */
	if (gc->kind == GC_FULL || gc->kind == GC_CYCLE ||
	    (known(gc->after.old) && gc->after.old < gc->before.old))
		book->live = gc->after.old;
}

static void add_up(struct book *book, const struct analysis *analysis)
{
	const struct totals *totals = &analysis->totals;
	const struct scoreboard *board = &analysis->board;
	struct book_totals *sum = &book->totals;
	bool sees_promotion = collector_is_modelled(analysis->jvm.collector) &&
			      analysis->jvm.origin != ORIGIN_COUNTERS;

	*sum = book->earlier;
	tally(&sum->allocated,
	      known_or(totals->allocated, analysis->jvm.origin == ORIGIN_COUNTERS ? UNKNOWN : 0));
	tally(&sum->promoted, known_or(totals->promoted, sees_promotion ? 0 : UNKNOWN));
	tally(&sum->failures, totals->failures);
	tally(&sum->refusals, totals->refusals);
	tally(&sum->stalls, totals->stalls);
	tally(&sum->out_of_memory, totals->out_of_memory);
	tally(&sum->stopped_ns, known_sum(known_or(totals->pause_ns, 0), totals->other_stop_ns));
	tally(&sum->lost_events, totals->lost_events);
	tally(&sum->lost_collections, totals->lost_collections);
	tally(&sum->scored, board->scored);
	tally(&sum->in_range, board->in_range);
	tally(&sum->our_error, board->our_error);
	tally(&sum->jvm_error, board->jvm_error);
	tally(&sum->warnings, board->warnings);
	tally(&sum->failures_warned, board->failures_warned);
}

void book_take(struct book *book, const struct observation *observation,
	       const struct analysis *analysis)
{
	if (observation->type == OBSERVED_JVM)
		start(book, observation);
	if (observation->type == OBSERVED_GC)
		take_collection(book, &observation->gc);
	if (observation->type == OBSERVED_SAMPLE) {
		book->sample = observation->sample;
		for (int role = 0; role < ROLES; role++)
			tally(&book->cpu_ns[role], book->sample.cpu_ns[role]);
	}
	book->forecast = analysis->forecast;
	if (observation->type == OBSERVED_END) {
		book->is_up = false;
		book->forecast = no_forecast;
		book->endings[observation->end.kind]++;
		book->deaths += observation->end.kind == ENDING_EXITED &&
				ending_is_death(&observation->end);
	}
	add_up(book, analysis);
}
