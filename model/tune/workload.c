// SPDX-License-Identifier: MIT
#include "model/tune/workload.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define BLOCK_INTERVALS 64

#define ASSUMED_RATE 0.75
/* Sampling and waste can make an age seem to grow. To cut that off would understate survival. */
#define MOST_RATE 3

void workload_free(struct workload *load)
{
	free(load->intervals);
	*load = (struct workload){ 0 };
}

static void start(struct workload *load)
{
	struct gc_interval *intervals =
		load->intervals ?: malloc(MOST_INTERVALS * sizeof(*intervals));

	*load = (struct workload){ .intervals = intervals, .weight = 1, .kept_share = 1 };
	load->live = load->outside = load->memory_limit = load->threshold = UNKNOWN;
	load->left = unknown_spaces;
	settings_init(&load->flags);
}

static bool is_kept(const struct workload *load)
{
	return load->intervals && load->seen / BLOCK_INTERVALS % load->weight == 0;
}

void workload_halve(struct workload *load)
{
	load->count = round_down(load->count / 2, BLOCK_INTERVALS);
	load->weight *= 2;
	for (int64_t at = BLOCK_INTERVALS; at < load->count; at += BLOCK_INTERVALS)
		memcpy(load->intervals + at, load->intervals + 2 * at,
		       BLOCK_INTERVALS * sizeof(*load->intervals));
}

static void keep(struct workload *load)
{
	if (is_kept(load) && load->count == MOST_INTERVALS)
		workload_halve(load);
	if (is_kept(load))
		load->intervals[load->count++] = load->interval;
	load->seen++;
}

/* Older logs only give young's size, which leaves the survivor space as what a full eden does not
 * take. */
static int64_t survivor_limit(const struct workload *load, const struct collection *gc)
{
	int64_t young = known_or(known_excess(gc->capacity.heap, gc->capacity.old), 0);
	int64_t guess = has_regions(load) ? (gc->before.eden + gc->after.survivor) /
							    load->jvm.survivor_ratio +
						    load->jvm.region
					  : min64(young - gc->before.eden, young / 3);

	return known_or(gc_survivor_limit(&load->jvm, gc), max64(guess, gc->after.survivor));
}

/* Without a table: each age holds what is promoted each time, and the rest is mostly young. */
static void guess_ages(double *ages, const struct collection *gc, int64_t threshold,
		       bool overflowed)
{
	int oldest = (int)min64(max64(threshold, 1), MAX_AGE);
	double rest = (double)gc->after.survivor;
	double each = overflowed ? 0 : fmin((double)gc->promoted, rest / oldest);

	rest -= each * oldest;
	for (int age = 1; age <= oldest; age++) {
		double part = age < oldest ? rest * 3 / 4 : rest;

		ages[age] = each + part;
		rest -= part;
	}
}

static int first_due(const struct workload *load)
{
	return (int)max64(min64((int64_t)load->interval.threshold, MAX_AGE), 1);
}

static double due_bytes(const struct workload *load)
{
	double due = 0;

	for (int age = first_due(load); age < AGES; age++)
		due += load->ages[age];
	return due;
}

/*
 * Two age tables in a row tell how each age fared, and promotion tells it for those that were due.
 * Overflow is taken to hit all ages alike. What then remains of the survivors is the new cohort.
 */
static void follow_ages(struct workload *load, const struct collection *gc, const double *ages,
			bool overflowed)
{
	struct gc_interval *interval = &load->interval;
	int due_from = first_due(load);
	double due = due_bytes(load);
	double rate = ASSUMED_RATE;
	double usually = 0;
	double older = 0;

	interval->unseen = 0;
	for (int age = 1; age < AGES; age++) {
		rate = survival_rate(&load->survival, age, SURVIVAL_WHOLE_RUN, rate);
		usually += age >= due_from ? load->ages[age] * rate : 0;
	}

	double tenured = fmin(overflowed ? usually : MOST_RATE * due, (double)gc->promoted);
	double stayed = interval->copied - (double)gc->promoted;
	double spill = overflowed && stayed > 0 ? 1 + ((double)gc->promoted - tenured) / stayed : 1;

	for (int age = 1; age < AGES; age++) {
		double entered = load->ages[age];

		if (entered <= 0)
			continue;
		interval->held = age + 1;
		if (age < due_from || (!overflowed && due > 0)) {
			rate = age < due_from ? ages[age + 1] * spill / entered : tenured / due;
			interval->rates[age] = (float)fmin(rate, MOST_RATE);
			survival_learn(&load->survival, age, entered,
				       entered * interval->rates[age]);
		}
		if (isnan(interval->rates[age]))
			interval->unseen += (float)entered;
		else
			older += entered * interval->rates[age];
	}
	interval->born = (float)fmax(interval->copied - older, 0);
}

static void take_survivors(struct workload *load, const struct collection *gc)
{
	double ages[AGES] = { 0 };
	int64_t limit = survivor_limit(load, gc);
	bool overflowed = (double)gc->after.survivor >= SURVIVOR_FULL_IN_TUNE * (double)limit;

	/* The table leaves out the waste in the survivor space. */
	int64_t stayed = gc->ages.known ? ages_from(&gc->ages, 1) : gc->after.survivor;

	/* Parallel's workers overflow one by one, with room left in the others' buffers. */
	overflowed |= gc->ages.known && load->interval.threshold > 0 &&
		      (double)gc->promoted > MOST_RATE * due_bytes(load) + 0.05 * (double)stayed &&
		      2 * gc->after.survivor > limit;
	load->interval.room = overflowed ? (float)stayed : load->interval.survivor;
	if (overflowed) {
		load->packed += (double)stayed;
		load->packed_into += (double)limit;
	}
	load->interval.copied = (float)(stayed + gc->promoted);
	load->interval.pause_ns = (float)known_or(gc->pause_ns, 0);
	load->with_ages += gc->ages.known;
	if (!is_kept(load) && (load->seen + 1) % BLOCK_INTERVALS)
		return;
	/* Where the threshold has moved unseen, survivors stay about as long as it takes to promote
	 * them. */
	if (!known(load->threshold) && (traits_of(&load->jvm)->has_size_policy ||
					stayed > rule_desired_survivor(&load->jvm, limit) / 2))
		load->interval.threshold = (float)min64(max64(stayed / (gc->promoted + 1), 1),
							load->jvm.max_threshold);
	for (int age = 1; gc->ages.known && age < AGES; age++)
		ages[age] = (double)gc->ages.bytes[age];
	if (!gc->ages.known)
		guess_ages(ages, gc, (int64_t)load->interval.threshold, overflowed);
	follow_ages(load, gc, ages, overflowed);
	memcpy(load->ages, ages, sizeof(ages));
}

static enum gc_interval_kind kind_of(const struct workload *load, const struct collection *gc,
				     const struct analysis *analysis)
{
	enum reason reason = analysis->gc_result.policy_result.why_full.reason;

	if (gc->kind == GC_FULL && (reason == REASON_REQUESTED || reason == REASON_METASPACE))
		return GC_INTERVAL_REQUESTED;
	if (gc->kind == GC_FULL && !has_regions(load) && known(load->left.old) &&
	    known(gc->old_capacity_before) && gc->capacity.old > gc->old_capacity_before)
		return GC_INTERVAL_GROWTH;
	return strstr(gc->cause, "Humongous") ? GC_INTERVAL_HUMONGOUS : GC_INTERVAL_EDEN_FULL;
}

/* A collection that tells nothing of survival leaves the cohort like the one before it. */
static void begin_gc_interval(struct workload *load, const struct collection *gc)
{
	struct gc_interval *interval = &load->interval;
	int64_t allocated = max64(gc->before.eden - known_or(load->left.eden, 0), 1);
	int64_t direct = known_excess(gc->before.old, load->left.old);
	int64_t threshold = has_regions(load) ? gc->threshold : load->threshold;

	interval->born *=
		interval->allocated > 0 ? fminf((float)allocated / interval->allocated, 1) : 0;
	interval->allocated = (float)allocated;
	interval->direct = (float)(has_regions(load) ? 0 : known_or(direct, 0));
	interval->copied = interval->pause_ns = 0;
	interval->held = 1;
	interval->room = interval->survivor = (float)survivor_limit(load, gc);
	interval->heap = (float)known_or(gc->capacity.heap, load->jvm.max_heap);
	interval->threshold = (float)known_or(threshold, load->jvm.max_threshold);
	for (int age = 0; age < AGES; age++)
		interval->rates[age] = NAN;
	load->allocated += interval->allocated;
	if (!load->seen)
		load->first_old = known_or(gc->before.old, 0);
}

static void take_sizes(struct workload *load, const struct collection *gc)
{
	bool is_telling =
		known(gc->capacity.eden) ||
		(gc->kind == GC_YOUNG && load->interval.survivor * 4 < load->interval.allocated);
	int64_t eden = known_or(gc->capacity.eden, gc->before.eden);
	int64_t survivor = known_or(gc->capacity.survivor, survivor_limit(load, gc));

	load->old_size = max64(load->old_size, gc->capacity.old);
	if (is_telling && eden + 2 * survivor >= load->young_size) {
		load->young_size = eden + 2 * survivor;
		load->eden_size = eden;
		load->survivor_size = survivor;
	}
	if (load->interval.kind == GC_INTERVAL_EDEN_FULL && gc->capacity.eden >= gc->before.eden) {
		load->eden_used += (double)gc->before.eden;
		load->eden_capacity += (double)gc->capacity.eden;
	}
}

static void take_live(struct workload *load, int64_t before, int64_t live)
{
	if (!known(live))
		return;
	if (known(load->live) && before > load->live)
		load->kept_share =
			(double)known_excess(live, load->live) / (double)(before - load->live);
	load->live = live;
	load->most_live = max64(load->most_live, live);
	load->old_collections++;
}

static void take_concurrent(struct workload *load, const struct collection *gc)
{
	int64_t whole = spaces_for_old(&load->jvm, &gc->capacity);

	load->cycle_ns += (double)known_or(gc->pause_ns, 0);
	if (known(gc->after.old))
		load->left.old = gc->after.old;
	if (gc->kind != GC_CYCLE || !known(gc->before.old) || whole <= 0)
		return;
	load->cycles++;
	load->cycle_percent += 100.0 * (double)gc->before.old / (double)whole;
	if (!has_regions(load))
		take_live(load, gc->before.old, gc->after.old);
}

static void take_collection(struct workload *load, const struct collection *gc,
			    const struct analysis *analysis)
{
	if (gc_kind_is_concurrent(gc->kind))
		return take_concurrent(load, gc);
	if (!known(gc->before.eden) || !known(gc->after.old) || !known(gc->after.survivor))
		return;
	if (load->is_mixing && gc->kind == GC_YOUNG)
		take_live(load, UNKNOWN, known_sum(load->left.old, load->left.survivor));
	load->is_mixing = gc->kind == GC_MIXED;

	bool is_new = !gc->follows || !load->seen;
	enum gc_interval_kind kind = kind_of(load, gc, analysis);

	if (is_new || kind)
		load->interval.kind = kind;
	if (is_new) {
		begin_gc_interval(load, gc);
		take_sizes(load, gc);
	}
	if (gc->outcome == OUTCOME_OK && known(gc->promoted))
		take_survivors(load, gc);
	else
		memset(load->ages, 0, sizeof(load->ages));
	if (gc->kind == GC_FULL) {
		take_live(load, gc->before.old, gc->after.heap);
		load->full_ns += (double)known_or(gc->pause_ns, 0);
		load->full_bytes += (double)known_or(gc->after.heap, 0);
	}
	load->interval.used = (float)(gc->after.old + gc->after.survivor +
				      (gc->kind == GC_FULL ? known_or(gc->after.eden, 0) : 0));
	load->interval.live = known(load->live) ? (float)load->live : NAN;
	load->interval.old_collections = load->old_collections;
	load->threshold = known_or(gc->threshold, load->threshold);
	load->left = gc->after;
	if (!is_new) {
		load->seen--;
		load->count -= is_kept(load);
	}
	keep(load);
}

static void take_flag(struct workload *load, const struct setting *flag)
{
	char text[sizeof(*flag) + 8];

	if (flag->origin == FROM_DEFAULT || flag->origin == FROM_ERGONOMICS)
		return;
	if (!strcmp(flag->value, "true") || !strcmp(flag->value, "false"))
		snprintf(text, sizeof(text), "-XX:%c%s", *flag->value == 't' ? '+' : '-',
			 flag->name);
	else
		snprintf(text, sizeof(text), "-XX:%s=%s", flag->name, flag->value);
	settings_take(&load->flags, text);
}

void workload_take(struct workload *load, const struct observation *observation,
		   const struct analysis *analysis)
{
	switch (observation->type) {
	case OBSERVED_JVM:
		start(load);
		break;
	case OBSERVED_GC:
		if (!load->seen)
			load->jvm = analysis->jvm;
		if (!observation->is_prelude && traits_of(&load->jvm)->copies_young)
			take_collection(load, &observation->gc, analysis);
		break;
	case OBSERVED_LOSS:
		load->left = unknown_spaces;
		memset(load->ages, 0, sizeof(load->ages));
		break;
	case OBSERVED_FLAG:
		take_flag(load, &observation->flag);
		break;
	case OBSERVED_SAMPLE:
		load->outside =
			max64(load->outside, known_excess(observation->sample.resident,
							  observation->sample.resident_heap));
		load->memory_limit = observation->sample.limits.memory_limit;
		break;
	case OBSERVED_END:
		load->jvm = analysis->jvm;
		load->totals = analysis->totals;
		break;
	default:
		break;
	}
}
