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
#define CMS_ATTEMPT_AFTER_ALL 0.25F
/* Where a log gives the largest free chunk, this many of its size are counted on. */
#define CMS_CHUNKS 2
#define PEAK_DECAY 0.5F
/* The level (bin) at which the room equals the need. */
#define EVEN_LEVEL 10
#define LEVELS_PER_DOUBLING 3
/* The prior counts for as much as this many collections at the same level. */
#define PRIOR_WEIGHT 2.0F
/* Each level remembers about this many collections. */
#define LEVEL_MEMORY 40.0F

#define SETTLING_COLLECTIONS 200

/* A look sees most of what decides, so its alarm asks for more than history's. */
#define LOOK_ALARM_PROBABILITY 0.5
/* What copying loses at the ends of PLABs and regions, and how far off that may be */
#define USUAL_WASTE 0.02F
#define WASTE_ERROR 0.04F
/* How often live data is dropped, in the time that eden takes to fill */
#define DROPS_PER_EDEN 0.7F

/* What the next young collection will ask of old, in bytes. */
struct demand {
	float eden;
	float direct; /* allocated in old before then */
	float need;
	float error_95; /* one error in twenty is larger */
	float room;
	float limit;
};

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

/*
 * Calibration by histogram binning, with `prior` as a beta prior. Failures with more room count
 * against a bin as well, and successes with less room count for it.
 */
static float calibrate(const struct failure_bin *bins, int levels, int at, float prior)
{
	float tried = PRIOR_WEIGHT + bins[at].tried;
	float failed = PRIOR_WEIGHT * prior + bins[at].failed;

	if (at + 1 < levels) {
		tried += bins[at + 1].failed;
		failed += bins[at + 1].failed;
	}
	if (at > 0)
		tried += (bins[at - 1].tried - bins[at - 1].failed) / 2;
	return failed / tried;
}

/* The chance that an error exceeds `margin`, on a heavy tail with 5% beyond `error_95`. */
static float chance_over(float margin, float error_95)
{
	float scaled = margin / maxf(error_95, 1);
	float tail = 0.5F / (1 + 9 * scaled * scaled);

	return margin >= 0 ? tail : 1 - tail;
}

static void count_outcome(struct failure_bin *bin, const struct collection *gc)
{
	if (!gc_copies_young(gc) || gc->outcome == OUTCOME_NONE)
		return;
	bin->tried += 1 - bin->tried / LEVEL_MEMORY;
	bin->failed += (float)(gc->outcome == OUTCOME_FAILED) - bin->failed / LEVEL_MEMORY;
}

static void learn(struct risk *risk, const struct jvm_identity *jvm, const struct collection *gc)
{
	int64_t direct = known_excess(gc->before.old, risk->last_old);

	if (risk->has_level)
		count_outcome(&risk->bins[risk->expects_refusal][risk->level], gc);
	for (int kind = 0; kind < LOOK_KINDS; kind++) {
		if (risk->look_levels[kind])
			count_outcome(&risk->look_bins[kind][risk->look_levels[kind] - 1], gc);
		risk->look_levels[kind] = 0;
	}
	/* Mixed pauses come in runs. Of a region that is half live, one copies what it frees. */
	risk->old_copied = gc->kind == GC_MIXED
				   ? (float)known_or(known_excess(gc->before.old, gc->after.old), 0)
				   : 0;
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

static float chance_of_followup(const struct jvm_identity *jvm, const struct collection *gc,
				const struct interval *promoted, const struct average *average)
{
	if (!has_followup(jvm, gc, *average, promoted->high))
		return 0;
	if (!has_followup(jvm, gc, *average, promoted->expected))
		return 0.25F;
	return has_followup(jvm, gc, *average, promoted->low) ? 0.97F : 0.75F;
}

static bool will_refuse(const struct jvm_identity *jvm, const struct collection *gc,
			const struct average *average, int64_t young, int64_t headroom,
			int64_t direct)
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

	demand.eden = minf(demand.eden, maxf(free, 0));
	demand.room = maxf(free - demand.eden, 0);
	demand.need += ceilf(ratio_or(&risk->survivors, 0) / region) * region;
	demand.error_95 += region;
	return demand;
}

/* Free chunks that are too small, or that a worker has claimed, are of no use to the others. */
static struct demand cms_demand(const struct risk *risk, const struct collection *gc,
				struct demand demand)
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

	/* A CMS sweep may free enough for the test to pass after all. */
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
	failure_risk->p_failure =
		cannot_fail ? 0 : calibrate(risk->bins[refused], RISK_LEVELS, risk->level, prior);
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

/* Survivors and promoted objects go to regions of their own, and pinned ones are not copied. */
static struct demand g1_look_demand(const struct risk *risk, const struct jvm_identity *jvm,
				    const struct young_state *state, const struct outlook *outlook,
				    struct demand demand)
{
	float region = (float)known_or(jvm->region, MB);
	float young = outlook->eden + (float)known_or(state->used.survivor, 0);
	float copied = outlook->copied * (1 + USUAL_WASTE) *
		       maxf(1 - (float)known_or(state->pinned, 0) / young, 0);
	float kept = minf(copied, maxf(outlook->survivor, outlook->copied - demand.need));

	/* The region that eden is filling is no longer free, but still has room. */
	demand.room = ceilf((float)room_when_full(jvm, state) / region) * region;
	demand.room = maxf(demand.room - floorf(demand.direct / region + 0.5F) * region, 0);
	/* Old goes on filling its last region, of which half is left on average. */
	demand.need = copied > kept ? copied : ceilf(kept / region) * region - region / 2;
	demand.need = maxf(demand.need, copied) + risk->old_copied / 2;
	demand.error_95 += region / 2 + risk->old_copied;
	return demand;
}

static struct demand look_demand(const struct risk *risk, const struct jvm_identity *jvm,
				 const struct collection *now, const struct young_state *state,
				 const struct outlook *outlook)
{
	float direct = ratio_or(&risk->direct, 0) * outlook->unseen / outlook->eden;
	struct demand demand = {
		.eden = outlook->eden,
		.direct = direct,
		.need = outlook->promoted.expected,
		.error_95 = outlook->copied * WASTE_ERROR + 2 * outlook->error + outlook->growth +
			    outlook->unseen / 8,
		.room = maxf((float)state->used.free - direct, 0),
		.limit = (float)now->old_max,
	};

	if (traits_of(jvm)->shares_regions)
		return g1_look_demand(risk, jvm, state, outlook, demand);
	return traits_of(jvm)->has_free_lists ? cms_demand(risk, now, demand) : demand;
}

/* The chance that the need passes the room, and that what makes it up is still live by then. */
static float look_prior(const struct demand *demand, const struct outlook *outlook)
{
	float stays = expf(-DROPS_PER_EDEN * outlook->unseen / outlook->eden);

	return chance_over(demand->room - demand->need, demand->error_95) *
	       (demand->room > 0 ? stays : 1);
}

void risk_look(struct risk *risk, const struct jvm_identity *jvm, const struct collection *last,
	       const struct young_state *state, const struct outlook *outlook,
	       const struct average *average, struct failure_risk *failure_risk)
{
	struct collection now = *last;
	struct average tested = *average;

	*failure_risk = (struct failure_risk){ UNKNOWN_RISK };
	if (!known(state->used.free) || !known(state->used.old))
		return;
	now.after.old = state->used.old;
	now.old_max = state->used.old + state->used.free;
	if (known(state->padded_average))
		tested.padded = (float)state->padded_average;

	bool has_regions = traits_of(jvm)->shares_regions;
	bool can_fragment = traits_of(jvm)->has_free_lists;
	struct demand demand = look_demand(risk, jvm, &now, state, outlook);
	float young = demand.eden + (float)known_or(state->used.survivor, 0);
	bool refused = will_refuse(jvm, &now, &tested, (int64_t)young, state->used.free,
				   (int64_t)demand.direct);
	float most = outlook->kind == LOOK_PARTIAL
			     ? young
			     : minf(young, demand.need + outlook->unseen + demand.error_95);
	bool cannot_fail = !can_fragment && (refused || room_takes(demand.room, most));
	float prior = look_prior(&demand, outlook) * (refused ? CMS_ATTEMPT_AFTER_ALL : 1);
	int level = (int)minf((1 - prior) * LOOK_LEVELS, LOOK_LEVELS - 1);

	risk->look_levels[outlook->kind] = cannot_fail ? 0 : level + 1;
	failure_risk->room = (int64_t)demand.room;
	failure_risk->need = (int64_t)demand.need;
	failure_risk->exposure = (demand.room + (has_regions ? 0 : outlook->survivor)) / young;
	failure_risk->p_failure =
		cannot_fail ? 0
			    : calibrate(risk->look_bins[outlook->kind], LOOK_LEVELS, level, prior);
	failure_risk->p_full =
		refused ? 1
			: fmax(failure_risk->p_failure,
			       chance_of_followup(jvm, &now, &outlook->promoted, average));
	if (failure_risk->p_failure >= LOOK_ALARM_PROBABILITY)
		failure_risk->alarm =
			prior >= failure_risk->p_failure / 2 ? ALARM_PROMOTION : ALARM_RECURRENCE;
}
