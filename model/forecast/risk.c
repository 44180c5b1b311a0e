// SPDX-License-Identifier: MIT
#include "model/forecast/risk.h"

#include <math.h>

#include "model/forecast/room.h"
#include "model/policy/average.h"

/* A failure costs far more than a false alarm, so the threshold is well under one half. */
#define ALARM_PROBABILITY 0.3
/* After one failure, CMS's old generation is probably fragmented. */
#define CMS_ALARM_PROBABILITY 0.15
#define CMS_UNUSABLE 0.02F
/* A sweep leaves holes, where a compaction leaves one piece. */
#define CMS_UNUSABLE_SWEPT 0.5F
/* Where a log gives the largest free chunk, this many of its size are counted on. */
#define CMS_CHUNKS 2
#define PEAK_DECAY 0.5F
/* The level (bin) at which the room equals the need. */
#define EVEN_LEVEL 10
#define LEVELS_PER_DOUBLING 3
/* The prior counts for as much as this many collections at the same level. */
#define PRIOR_WEIGHT 2.0F

#define SETTLING_COLLECTIONS 200

const struct risk risk_start = { .limit = UNKNOWN, .capacity = UNKNOWN, .last_old = UNKNOWN };

/*
 * A log may not say how far old can grow. It is taken to be at its limit while its size has long
 * stayed the same, or once it has run out of room at this size.
 */
static void learn_limit(struct risk *risk, const struct jvm_identity *jvm,
			const struct collection *gc)
{
	int64_t capacity = spaces_for_old(jvm, &gc->capacity);

	if (!known(capacity))
		return;
	if (known(risk->capacity) && capacity != risk->capacity)
		risk->unsettled = SETTLING_COLLECTIONS;
	else if (risk->unsettled)
		risk->unsettled--;
	risk->capacity = capacity;
	if (gc->outcome == OUTCOME_FAILED || gc->outcome == OUTCOME_REFUSED ||
	    gc->concurrent_mode_failure || known(risk->limit))
		risk->limit = max64(risk->limit, capacity);
}

int64_t risk_headroom(const struct risk *risk, const struct jvm_identity *jvm,
		      const struct collection *gc)
{
	int64_t limit = known_or(risk->limit, risk->unsettled ? UNKNOWN : risk->capacity);

	if (known(traits_of(jvm)->shares_regions ? jvm->max_heap : gc->old_max))
		return gc_headroom(jvm, gc);
	return known_excess(limit, spaces_for_old(jvm, &gc->after));
}

static void learn(struct risk *risk, const struct jvm_identity *jvm, const struct collection *gc)
{
	int64_t direct = known_excess(gc->before.old, risk->last_old);

	if (risk->has_level)
		count_outcome(&risk->bins[risk->expects_refusal][risk->level], gc);
	if (!gc->follows && known(direct))
		ratio_learn(&risk->direct, 1, (float)direct);
	if (gc->outcome == OUTCOME_OK && known(gc->after.survivor) && gc->before.eden)
		ratio_learn(&risk->survivors, 1, (float)gc->after.survivor);
	if (known(gc->promoted))
		risk->peak = maxf(risk->peak * PEAK_DECAY, (float)gc->promoted);
	risk->has_failed |= gc->outcome == OUTCOME_FAILED || gc->concurrent_mode_failure;
	risk->high_water = gc->kind == GC_FULL
				   ? gc->after.old
				   : max64(risk->high_water, max64(gc->before.old, gc->after.old));
	learn_limit(risk, jvm, gc);
	risk->last_old = gc->after.old;
	risk->has_level = false;
}

/* Whether Parallel's or Serial's policy would add a full collection after this much promotion. */
static bool has_followup(const struct jvm_identity *jvm, const struct collection *gc,
			 struct average average, float promoted)
{
	struct collection next;

	next.old_capacity_before = gc->capacity.old;
	next.after.old = known_sum(gc->after.old, (int64_t)promoted);
	next.capacity.old = known(gc->capacity.old)
				    ? max64(gc->capacity.old, min64(next.after.old, gc->old_max))
				    : UNKNOWN;
	average_sample(&average, (int64_t)promoted);
	return rule_followup(jvm, &next, (int64_t)average.padded);
}

float chance_of_followup(const struct jvm_identity *jvm, const struct collection *gc,
			 const struct interval *promoted, const struct average *average)
{
	if (!has_followup(jvm, gc, *average, promoted->high))
		return 0;
	if (!has_followup(jvm, gc, *average, promoted->expected))
		return 0.25F;
	return has_followup(jvm, gc, *average, promoted->low) ? 0.97F : 0.75F;
}

bool will_refuse(const struct jvm_identity *jvm, const struct collection *gc,
		 const struct average *average, int64_t young, int64_t headroom, int64_t direct)
{
	int64_t old = known_sum(gc->after.old, direct);
	struct promotion_guarantee test = {
		.padded = (int64_t)average->padded,
		.young = young,
		.old_room = rule_old_room(jvm, old, gc->capacity.old,
					  known_sum(gc->after.old, headroom)),
	};

	return !rule_attempt(jvm, &test);
}

/* G1 first fills eden from the free regions, and then copies into those that are left. */
static struct demand g1_demand(const struct risk *risk, const struct jvm_identity *jvm,
			       const struct collection *gc, struct demand demand)
{
	int64_t counted =
		known_sum(gc->after.free, known_excess((int64_t)demand.limit, gc->capacity.heap));
	float region = (float)known_or(jvm->region, MB);
	/* Where free regions are not counted, the last old one is taken to be partly empty. */
	float used = maxf((float)gc->after.heap + region,
			  (float)known_sum(gc->after.old, gc->after.survivor));
	float free = (known(counted) ? (float)counted : demand.limit - used) - demand.direct;

	demand.need += ceilf(ratio_or(&risk->survivors, 0) / region) * region;

	/* A preventive collection leaves room for the expected copy, and for eden one region. */
	float kept_free = known(jvm->jdk) && release_has(jvm->jdk, G1_PREVENTIVE_COLLECTIONS)
				  ? minf(demand.need + 2 * region, maxf(free - region, 0))
				  : 0;

	demand.eden = minf(demand.eden, maxf(free - kept_free, 0));
	demand.room = maxf(free - demand.eden, 0);
	demand.error_95 += region;
	return demand;
}

struct demand cms_demand(const struct risk *risk, const struct collection *gc, struct demand demand)
{
	float swept = minf((float)(risk->high_water - gc->after.old), demand.room);

	demand.room =
		maxf(demand.room - swept * CMS_UNUSABLE_SWEPT - demand.limit * CMS_UNUSABLE, 0);
	if (known(gc->old_largest_free))
		demand.room = minf(demand.room, CMS_CHUNKS * (float)gc->old_largest_free);
	if (risk->has_failed)
		demand.error_95 = maxf(demand.error_95, 2 * risk->peak);
	return demand;
}

void risk_take(struct risk *risk, const struct jvm_identity *jvm, const struct collection *gc,
	       const struct promotion *promotion, const struct average *average,
	       struct failure_risk *failure_risk)
{
	learn(risk, jvm, gc);

	bool has_regions = traits_of(jvm)->shares_regions;
	bool can_fragment = traits_of(jvm)->has_free_lists;
	int64_t headroom = risk_headroom(risk, jvm, gc);
	struct demand demand = {
		.direct = ratio_or(&risk->direct, 0),
		.eden = promotion->cohorts.usual.eden,
		.need = promotion->interval.expected,
		.error_95 = promotion->interval.high - promotion->interval.expected,
		.limit = (float)known_sum(headroom, spaces_for_old(jvm, &gc->after)),
	};

	*failure_risk = (struct failure_risk){ UNKNOWN_RISK };
	if (!known(headroom))
		return;
	demand.room = maxf((float)headroom - demand.direct, 0);
	if (has_regions)
		demand = g1_demand(risk, jvm, gc, demand);

	float young = demand.eden + (float)known_or(gc->after.survivor, 0);

	failure_risk->room = (int64_t)demand.room;
	failure_risk->need = (int64_t)demand.need;
	if (young > 0)
		failure_risk->exposure =
			(demand.room + (has_regions ? 0 : promotion->cohorts.usual.room)) / young;
	/* A full collection is about to follow, and the room that it leaves is unknown. */
	if (!promotion->learned ||
	    (!has_regions && gc->kind == GC_YOUNG &&
	     (gc->outcome != OUTCOME_OK || rule_followup(jvm, gc, (int64_t)average->padded))))
		return;
	/* With no region for eden and nothing young, G1 can only go on to a full collection. */
	if (has_regions && !gc->after.survivor &&
	    demand.room + demand.eden < (float)known_or(jvm->region, MB)) {
		failure_risk->p_failure = 0;
		failure_risk->p_full = 1;
		return;
	}

	bool refused = young > 0 && will_refuse(jvm, gc, average, (int64_t)young, headroom,
						(int64_t)demand.direct);

	if (can_fragment)
		demand = cms_demand(risk, gc, demand);

	bool cannot_fail =
		!can_fragment && (refused || (demand.eden > 0 && room_takes(demand.room, young)));
	float prior = chance_over(demand.room - demand.need, demand.error_95) *
		      (refused ? CMS_ATTEMPT_AFTER_ALL : 1);
	float level = EVEN_LEVEL +
		      LEVELS_PER_DOUBLING *
			      log2f((demand.room + 1) / (demand.need + demand.error_95 / 2 + 1));

	risk->has_level = true;
	risk->expects_refusal = refused;
	risk->level = (int)minf(maxf(level, 0), RISK_LEVELS - 1);
	failure_risk->p_failure = cannot_fail ? 0
					      : calibrate(risk->bins[refused], RISK_LEVELS,
							  risk->level, prior, PRIOR_WEIGHT);
	failure_risk->p_full =
		refused ? 1
			: fmax(failure_risk->p_failure,
			       chance_of_followup(jvm, gc, &promotion->interval, average));
	if (failure_risk->p_failure >=
	    (can_fragment && risk->has_failed ? CMS_ALARM_PROBABILITY : ALARM_PROBABILITY))
		failure_risk->alarm =
			prior >= failure_risk->p_failure / 2 ? ALARM_PROMOTION : ALARM_RECURRENCE;
	if (failure_risk->alarm && known(gc->old_largest_free) &&
	    CMS_CHUNKS * gc->old_largest_free < failure_risk->room)
		failure_risk->alarm = ALARM_FRAGMENTATION;
}
