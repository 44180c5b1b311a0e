// SPDX-License-Identifier: MIT
#include "model/tune/workload.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "model/tune/survivor_ages.h"

#define BLOCK_INTERVALS 64
/* Over a live one's. Serial's compaction steps over each dead object; the others have a bitmap. */
#define DEAD_BYTE_COST 0.125

void workload_free(struct workload *workload)
{
	free(workload->intervals);
	free(workload->promotions);
	*workload = (struct workload){ 0 };
}

static void start(struct workload *workload)
{
	workload_free(workload);
	workload->weight = 1;
	workload->promotions = calloc(1, sizeof(*workload->promotions));
	if (workload->promotions)
		workload->intervals = malloc(MOST_INTERVALS * sizeof(*workload->intervals));
	workload->threshold = UNKNOWN;
	workload->left = unknown_spaces;
	settings_init(&workload->flags);
}

int64_t workload_cycle_percent(const struct workload *workload)
{
	return workload->cycles ? llround(workload->cycle_percent / (double)workload->cycles)
				: UNKNOWN;
}

double workload_full_bytes(const struct workload *workload, double live, double old)
{
	bool skips_dead = has_regions(workload) || traits_of(&workload->jvm)->has_size_policy;

	return live + (skips_dead ? 0 : DEAD_BYTE_COST * fmax(old - live, 0));
}

static bool is_kept(const struct workload *workload)
{
	return workload->intervals && workload->seen / BLOCK_INTERVALS % workload->weight == 0;
}

void workload_halve(struct workload *workload)
{
	workload->count = round_down(workload->count / 2, BLOCK_INTERVALS);
	workload->weight *= 2;
	for (int64_t at = BLOCK_INTERVALS; at < workload->count; at += BLOCK_INTERVALS)
		memcpy(workload->intervals + at, workload->intervals + 2 * at,
		       BLOCK_INTERVALS * sizeof(*workload->intervals));
}

static void keep(struct workload *workload)
{
	if (is_kept(workload) && workload->count == MOST_INTERVALS)
		workload_halve(workload);
	if (is_kept(workload))
		workload->intervals[workload->count++] = workload->interval;
	workload->seen++;
}

/* Older logs give only young's size: the survivor space is then what a full eden leaves of it. */
static int64_t survivor_limit(const struct workload *workload, const struct collection *gc)
{
	const struct jvm_identity *jvm = &workload->jvm;
	int64_t young = known_or(known_excess(gc->capacity.heap, gc->capacity.old), 0);
	int64_t guess =
		has_regions(workload)
			? (gc->before.eden + gc->after.survivor) / jvm->survivor_ratio + jvm->region
			: min64(young - gc->before.eden, young / 3);

	return known_or(gc_survivor_limit(jvm, gc), max64(guess, gc->after.survivor));
}

static enum gc_interval_kind kind_of(const struct workload *workload, const struct collection *gc,
				     const struct analysis *analysis)
{
	enum reason reason = analysis->gc_result.policy_result.why_full.reason;

	if (gc->kind == GC_FULL && (reason == REASON_REQUESTED || reason == REASON_METASPACE))
		return GC_INTERVAL_REQUESTED;
	if (gc->kind == GC_FULL && !has_regions(workload) && known(workload->left.old) &&
	    known(gc->old_capacity_before) && gc->capacity.old > gc->old_capacity_before)
		return GC_INTERVAL_GROWTH;
	return strstr(gc->cause, "Humongous") ? GC_INTERVAL_HUMONGOUS : GC_INTERVAL_EDEN_FULL;
}

/* `from_eden` starts as the last interval's, scaled, for a collection that shows no survival. */
static void begin_gc_interval(struct workload *workload, const struct collection *gc)
{
	struct gc_interval *interval = &workload->interval;
	int64_t allocated = max64(gc->before.eden - known_or(workload->left.eden, 0), 1);
	int64_t direct = known_excess(gc->before.old, workload->left.old);
	int64_t threshold = has_regions(workload) ? gc->threshold : workload->threshold;

	interval->from_eden *=
		interval->allocated > 0 ? fminf((float)allocated / interval->allocated, 1) : 0;
	interval->allocated = (float)allocated;
	interval->direct = (float)(has_regions(workload) ? 0 : known_or(direct, 0));
	interval->copied = interval->pause_ns = 0;
	interval->room = interval->survivor = (float)survivor_limit(workload, gc);
	interval->heap = (float)known_or(gc->capacity.heap, workload->jvm.max_heap);
	interval->threshold = (float)known_or(threshold, workload->jvm.max_threshold);
	survivor_ages_clear(interval);
	memmove(workload->lengths + 1, workload->lengths, MAX_AGE * sizeof(*workload->lengths));
	workload->lengths[0] = interval->allocated;
	interval->clock = workload->allocated += interval->allocated;
	if (!workload->seen) {
		workload->first_old = known_or(gc->before.old, 0);
		workload->first_humongous = known_or(gc->before.humongous, 0);
	}
}

static void take_sizes(struct workload *workload, const struct collection *gc)
{
	const struct gc_interval *interval = &workload->interval;
	bool shows_sizes = known(gc->capacity.eden) ||
			   (gc->kind == GC_YOUNG && interval->survivor * 4 < interval->allocated);
	int64_t eden = known_or(gc->capacity.eden, gc->before.eden);
	int64_t survivor = known_or(gc->capacity.survivor, survivor_limit(workload, gc));

	workload->old_size = max64(workload->old_size, gc->capacity.old);
	if (shows_sizes && eden + 2 * survivor >= workload->young_size) {
		workload->young_size = eden + 2 * survivor;
		workload->eden_size = eden;
		workload->survivor_size = survivor;
	}
	if (interval->kind == GC_INTERVAL_EDEN_FULL && gc->capacity.eden >= gc->before.eden) {
		workload->eden_used += (double)gc->before.eden;
		workload->eden_capacity += (double)gc->capacity.eden;
	}
}

/* `left` is what a collection of old left in the heap. */
static void take_live(struct workload *workload, const struct spaces *left, bool is_bound)
{
	struct live_point size = { workload->allocated, workload->uptime_ns,
				   is_bound ? known_sum(left->old, known_or(left->survivor, 0))
					    : left->heap,
				   known_or(left->humongous, 0), is_bound };

	live_sizes_take(&workload->live_sizes, size);
}

static void mark_traced(struct workload *workload, double began, double ended)
{
	for (int64_t at = workload->count - 1; at >= 0 && workload->intervals[at].clock > began;
	     at--) {
		workload->intervals[at].is_in_trace |= workload->intervals[at].clock <= ended;
		workload->is_traced = true;
	}
	workload->traced_until = ended;
}

static void take_trace(struct workload *workload, const struct live_set *set)
{
	struct promotions *promotions = workload->promotions;

	if (!promotions)
		return;
	if (set->is_partial)
		return mark_traced(workload, workload->traced_until, workload->allocated);

	double ended = promotions_clock_at(promotions, set->traced_ns);
	double began = promotions_clock_at(
		promotions, known_excess(set->traced_ns, known_or(set->duration_ns, 0)));
	/* A trace is one instant, and may miss the busy ones in which young is collected. */
	int64_t missed = known_or(known_excess(workload->left.survivor, set->young), 0);
	struct live_point size = { ended, set->traced_ns,
				   known_sum(live_set_strong(set),
					     known_sum(known_or(set->soft, 0), missed)),
				   known_or(set->humongous, 0) };

	workload->is_traced = true;
	mark_traced(workload, began, ended);
	promotions_take_trace(promotions, set, began, ended);
	live_sizes_take(&workload->live_sizes, size);
}

/* A log may give only what it left, so it need not close an interval. */
static void take_full(struct workload *workload, const struct collection *gc)
{
	if (!known(gc->after.heap))
		return;
	take_live(workload, &gc->after, false);
	workload->full_ns += (double)known_or(gc->pause_ns, 0);
	workload->full_bytes +=
		workload_full_bytes(workload, (double)gc->after.heap,
				    (double)known_or(gc->before.old, workload->old_size));
	workload->left = gc->after;
	memset(workload->ages, 0, sizeof(workload->ages));
}

static void take_concurrent(struct workload *workload, const struct collection *gc)
{
	int64_t whole = spaces_for_old(&workload->jvm, &gc->capacity);

	workload->cycle_ns += (double)known_or(gc->pause_ns, 0);
	if (known(gc->after.old))
		workload->left.old = gc->after.old;
	if (gc->kind != GC_CYCLE || !known(gc->before.old) || whole <= 0)
		return;
	workload->cycles++;
	workload->cycle_percent += percentage(gc->before.old, whole);
	if (!has_regions(workload))
		take_live(workload, &workload->left, true);
}

static void take_collection(struct workload *workload, const struct collection *gc,
			    const struct analysis *analysis)
{
	if (gc_kind_is_concurrent(gc->kind))
		return take_concurrent(workload, gc);
	if (!known(gc->before.eden) || !known(gc->after.old) || !known(gc->after.survivor))
		return;
	if (workload->is_mixing && gc->kind == GC_YOUNG)
		take_live(workload, &workload->left, true);
	workload->is_mixing = gc->kind == GC_MIXED;

	struct promoted_bytes promotion = { 0 };
	bool is_new = !gc->follows || !workload->seen;
	enum gc_interval_kind kind = kind_of(workload, gc, analysis);

	if (is_new || kind)
		workload->interval.kind = kind;
	if (is_new) {
		begin_gc_interval(workload, gc);
		take_sizes(workload, gc);
	}
	if (gc->outcome == OUTCOME_OK && (known(gc->promoted) || gc->kind == GC_MIXED))
		promotion = survivor_ages_take(workload, gc, survivor_limit(workload, gc));
	else
		memset(workload->ages, 0, sizeof(workload->ages));
	if (is_new && workload->promotions)
		promotions_take(workload->promotions,
				gc->kind == GC_YOUNG ? promotion : (struct promoted_bytes){ 0 },
				workload->uptime_ns + known_or(gc->pause_ns, 0) / 2,
				workload->allocated);
	workload->interval.used = (float)(gc->after.old + gc->after.survivor +
					  (gc->kind == GC_FULL ? known_or(gc->after.eden, 0) : 0));
	workload->interval.humongous = (float)known_or(gc->after.humongous, 0);
	workload->interval.survived = (float)gc->after.survivor;
	workload->threshold = known_or(gc->threshold, workload->threshold);
	workload->left = gc->after;
	workload->interval.g1 = workload->g1.interval;
	if (!is_new) {
		workload->seen--;
		workload->count -= is_kept(workload);
	}
	keep(workload);
}

void workload_take(struct workload *workload, const struct observation *observation,
		   const struct analysis *analysis)
{
	if (!observation->is_prelude && traits_of(&analysis->jvm)->shares_regions)
		g1_workload_take(&workload->g1, &analysis->jvm, observation);
	switch (observation->type) {
	case OBSERVED_JVM:
		start(workload);
		break;
	case OBSERVED_GC:
		workload->uptime_ns = observation->uptime_ns;
		if (!workload->seen)
			workload->jvm = analysis->jvm;
		if (observation->is_prelude || !traits_of(&workload->jvm)->copies_young)
			break;
		take_collection(workload, &observation->gc, analysis);
		if (observation->gc.kind == GC_FULL)
			take_full(workload, &observation->gc);
		break;
	case OBSERVED_LIVE_SET:
		if (!observation->is_prelude)
			take_trace(workload, &observation->live_set);
		break;
	case OBSERVED_LOSS:
		workload->left = unknown_spaces;
		memset(workload->ages, 0, sizeof(workload->ages));
		break;
	case OBSERVED_FLAG:
		settings_take_chosen(&workload->flags, &observation->flag);
		break;
	case OBSERVED_END:
		workload->jvm = analysis->jvm;
		workload->totals = analysis->totals;
		break;
	default:
		break;
	}
	deployment_take(&workload->deployment, observation);
}
