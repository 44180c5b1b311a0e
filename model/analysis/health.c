// SPDX-License-Identifier: MIT
#include "model/analysis/health.h"

#include <math.h>
#include <string.h>

#define LEAST_COLLECTIONS 3
/* An exit this soon after an OutOfMemoryError is put down to it. */
#define EXIT_NS (10 * SECOND)
/* Less than this reaches old in any program, as the JIT and the class loaders settle. */
#define NEGLIGIBLE_RISE (64 * KB)
/* What a program's start left in young is promoted in one step, of about this much at most. */
#define START_UP_SURVIVORS (4 * MB)

static bool harms_more(const struct assessment *a, const struct assessment *b)
{
	return a->harm != b->harm ? a->harm < b->harm : a->lost_ns > b->lost_ns;
}

static void rank(struct health *health, enum finding_id id)
{
	int at = health->count++;

	for (; at &&
	       harms_more(&health->assessments[id], &health->assessments[health->ranked[at - 1]]);
	     at--)
		health->ranked[at] = health->ranked[at - 1];
	health->ranked[at] = id;
}

/* The first of a list that was found. */
static enum finding_id first_found(const struct health *health, const enum finding_id *ids)
{
	while (*ids != NO_FINDING && !health_has(health, *ids))
		ids++;
	return *ids;
}

#define FIRST_FOUND(...) first_found(health, (const enum finding_id[]){ __VA_ARGS__, NO_FINDING })

static enum finding_id cause_of_long_pause(const struct health *health,
					   const struct evidence *evidence)
{
	const struct pause *pause = &evidence->pauses.worst;
	const struct collection *gc = &pause->longest;
	enum finding_id cause = NO_FINDING;

	if (pause->gc_ns < pause_length_ns(pause) / 2)
		return FIRST_FOUND(FINDING_SLOW_SAFEPOINTS);
	if (!gc->pause_ns)
		return NO_FINDING;
	if (gc_is_system_gc(gc))
		cause = FIRST_FOUND(FINDING_SYSTEM_GC);
	else if (gc->kind == GC_PAUSE && gc_is_degenerated(gc))
		cause = FIRST_FOUND(FINDING_DEGENERATED);
	else if (pause->reason == REASON_METASPACE)
		cause = FIRST_FOUND(FINDING_METASPACE, FINDING_FULL_GC);
	else if (pause->reason == REASON_PROMOTION_FAILED || gc->outcome == OUTCOME_FAILED)
		cause = FIRST_FOUND(FINDING_FAILURES, FINDING_FRAGMENTATION);
	else if (gc->kind == GC_FULL && pause->reason != REASON_REQUESTED)
		cause = FIRST_FOUND(FINDING_FULL_GC);
	if (cause != NO_FINDING)
		return cause;
	if (evidence->swapping.longest_ns >= gc->pause_ns)
		return FINDING_SWAP;
	if (evidence->throttled.longest_ns >= gc->pause_ns)
		return FINDING_THROTTLING;
	return evidence->starved.longest_ns >= gc->pause_ns ? FINDING_CPU_STARVED : NO_FINDING;
}

/* A leak explains nothing else until it has taken most of the room. */
static enum finding_id cause_of_shortage(const struct health *health,
					 const struct evidence *evidence)
{
	const struct leak_sighting *leak = &evidence->leak;
	double room = leak->left_s * (double)leak->rate;

	if (health_has(health, FINDING_LEAK) &&
	    (evidence->left_old_full.count || room < (double)leak->growth.to.value / 2))
		return FINDING_LEAK;
	return FIRST_FOUND(FINDING_OLD_TOO_SMALL);
}

static enum finding_id or_else(enum finding_id id, enum finding_id otherwise)
{
	return id != NO_FINDING ? id : otherwise;
}

static enum finding_id cause_of_overhead(const struct health *health,
					 const struct evidence *evidence)
{
	static const enum finding_id by_time[] = {
		FINDING_SYSTEM_GC,   FINDING_METASPACE,	  FINDING_SWAP,	     FINDING_THROTTLING,
		FINDING_CPU_STARVED, FINDING_DEGENERATED, FINDING_HUMONGOUS, FINDING_FAILURES,
		FINDING_FULL_GC,     FINDING_THRASHING,
	};
	int64_t half_ns = health->assessments[FINDING_GC_OVERHEAD].lost_ns / 2;

	for (size_t i = 0; i < COUNT(by_time); i++)
		if (health->assessments[by_time[i]].lost_ns > half_ns)
			return by_time[i];
	return or_else(cause_of_shortage(health, evidence),
		       FIRST_FOUND(FINDING_OVERFLOW, FINDING_PREMATURE));
}

static enum finding_id cause_of_out_of_memory(const struct health *health,
					      const struct evidence *evidence)
{
	switch (evidence_exhausted(evidence)) {
	case EXHAUSTED_METASPACE:
		return FIRST_FOUND(FINDING_CLASS_GROWTH, FINDING_METASPACE);
	case EXHAUSTED_THREADS:
		return FIRST_FOUND(FINDING_THREAD_GROWTH);
	case EXHAUSTED_HEAP:
		return FIRST_FOUND(FINDING_LEAK, FINDING_OLD_TOO_SMALL);
	default:
		return NO_FINDING;
	}
}

static enum finding_id cause_of_death(const struct health *health, const struct evidence *evidence)
{
	const struct ending *ending = &evidence->ending;
	const struct occurrences *errors = &evidence->out_of_memory;
	bool exited_on_error = ending->kind == ENDING_EXITED && errors->count &&
			       evidence->run.to.uptime_ns - errors->period.to.uptime_ns < EXIT_NS;

	if (ending->kind == ENDING_OOM_KILLED)
		return FIRST_FOUND(FINDING_NATIVE_GROWTH, FINDING_OVER_LIMIT);
	return or_else(FIRST_FOUND(FINDING_CRASHED), ending->out_of_memory || exited_on_error
							     ? FINDING_OUT_OF_MEMORY
							     : NO_FINDING);
}

static enum finding_id cause_of(enum finding_id id, const struct health *health,
				const struct evidence *evidence, const struct jvm_identity *jvm)
{
	enum finding_id shortage = cause_of_shortage(health, evidence);
	bool is_much_humongous =
		known(jvm->max_heap) && evidence->most_humongous > jvm->max_heap / 4;
	bool fulls_are_for_metaspace =
		2 * evidence->for_metaspace.total_ns > evidence->needed_fulls.total_ns;

	switch (id) {
	case FINDING_KILLED:
		return cause_of_death(health, evidence);
	case FINDING_OUT_OF_MEMORY:
		return cause_of_out_of_memory(health, evidence);
	case FINDING_LONG_PAUSE:
		return cause_of_long_pause(health, evidence);
	case FINDING_GC_OVERHEAD:
		return cause_of_overhead(health, evidence);
	case FINDING_METASPACE:
		return FIRST_FOUND(FINDING_CLASS_GROWTH);
	case FINDING_NATIVE_GROWTH:
		return FIRST_FOUND(FINDING_THREAD_GROWTH);
	case FINDING_FULL_GC:
		return fulls_are_for_metaspace
			       ? FIRST_FOUND(FINDING_METASPACE)
			       : or_else(shortage,
					 FIRST_FOUND(FINDING_FAILURES, FINDING_FRAGMENTATION,
						     FINDING_DEGENERATED));
	case FINDING_FAILURES:
		return or_else(shortage,
			       is_much_humongous ? FIRST_FOUND(FINDING_HUMONGOUS) : NO_FINDING);
	case FINDING_THRASHING:
	case FINDING_DEGENERATED:
	case FINDING_STALLS:
		return shortage;
	default:
		return NO_FINDING;
	}
}

/* Whether old rose in the later half of the run by more than a program's start explains. */
static bool old_rose_lately(const struct trend *old)
{
	int first = trend_index(old, 0, 0.5);
	int64_t largest_step = 0;

	for (int i = first + 1; i < old->count; i++)
		largest_step = max64(largest_step, old->points[i].value - old->points[i - 1].value);
	return old->last.value - old->points[first].value -
		       min64(largest_step, START_UP_SURVIVORS) >
	       NEGLIGIBLE_RISE;
}

/* Too few measurements of live data to show a leak, and yet they rise. */
static bool live_data_rose(const struct leak *leak, const struct trend *old)
{
	/* With one measurement: the collection should have undone most of the rise. */
	if (leak->count == 1) {
		double start = (double)old->points[0].value;
		double highest = start;

		for (int i = 0; i < old->count; i++)
			highest = fmax(highest, (double)old->points[i].value);
		return leak->points[0].bytes > (start + highest) / 2 && old_rose_lately(old);
	}

	int last = leak->count - 1;
	int first = leak_rise_start(leak, last);

	return (!first || last - first >= 3) &&
	       leak->points[last].bytes > 1.1 * leak->points[first].bytes;
}

static enum health_doubt doubt_about_old(struct health *health, const struct evidence *evidence,
					 const struct leak *leak)
{
	const struct trend *old = &evidence->old;
	int64_t measured_ns = leak->count ? (int64_t)(leak->measured_s * SECOND) : 0;
	int first = 0;

	if (!old->count)
		return DOUBT_OCCUPANCY_UNKNOWN;
	if (health_has(health, FINDING_LEAK))
		return DOUBT_NONE;
	if (measured_ns > old->points[trend_index(old, 0, 0.5)].when.uptime_ns) {
		health->rise.to.value = (int64_t)leak->points[leak->count - 1].bytes;
		return live_data_rose(leak, old) ? DOUBT_LIVE_DATA_RISES : DOUBT_NONE;
	}
	while (old->points[first].when.uptime_ns < measured_ns)
		first++;
	health->rise = (struct growth){ old->points[first], old->last };
	return old_rose_lately(old) && growth_amount(&health->rise) > 0 ? DOUBT_OLD_ONLY_RISES
									: DOUBT_NONE;
}

static enum health_doubt doubt_about(struct health *health, const struct evidence *evidence,
				     const struct analysis *analysis)
{
	const struct totals *totals = &analysis->totals;
	int64_t collections = 0;

	for (int kind = 0; kind < GC_KINDS; kind++)
		collections += totals->collections[kind];
	if (!collections)
		return DOUBT_NO_COLLECTIONS;

	enum health_doubt about_old = doubt_about_old(health, evidence, &analysis->forecaster.leak);

	if (evidence->pauses.unmeasured || !totals->pauses.count)
		return DOUBT_PAUSES_UNKNOWN;
	if (about_old)
		return about_old;
	return collections < LEAST_COLLECTIONS ||
			       health->assessments[FINDING_GC_OVERHEAD].check == CHECK_NOT_POSSIBLE
		       ? DOUBT_TOO_SHORT
		       : DOUBT_NONE;
}

void health_judge(struct health *health, const struct evidence *evidence,
		  const struct analysis *analysis)
{
	*health = (struct health){ 0 };
	findings_assess(health->assessments, evidence, analysis);
	for (enum finding_id id = 0; id < FINDINGS; id++)
		if (health_has(health, id))
			rank(health, id);
	for (enum finding_id id = 0; id < FINDINGS; id++)
		health->causes[id] = health_has(health, id)
					     ? cause_of(id, health, evidence, &analysis->jvm)
					     : NO_FINDING;
	for (enum finding_id id = 0; id < FINDINGS; id++)
		while (health->causes[id] != NO_FINDING &&
		       health->causes[health->causes[id]] != NO_FINDING)
			health->causes[id] = health->causes[health->causes[id]];
	health->doubt = doubt_about(health, evidence, analysis);
	if (health->doubt && !health_has(health, FINDING_LEAK))
		health->assessments[FINDING_LEAK].check = CHECK_NOT_POSSIBLE;
	health->state = health->count	? HEALTH_PROBLEMS
			: health->doubt ? HEALTH_INCONCLUSIVE
					: HEALTH_HEALTHY;
}

const char *const health_state_names[] = { "problems", "healthy", "inconclusive" };
