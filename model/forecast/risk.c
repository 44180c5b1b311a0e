// SPDX-License-Identifier: MIT
#include "model/forecast/risk.h"

#include <math.h>
#include <string.h>

/* A failure costs far more than a glance at a false alarm, so the alarm comes well under evens. */
#define ALARM_PROBABILITY 0.3
/* The arithmetic counts for as much as this many collections at the same level. */
#define PRIOR_WEIGHT 2.0F
/* Each level remembers about this many collections. */
#define LEVEL_MEMORY 40.0F

void risk_init(struct risk *risk)
{
	memset(risk, 0, sizeof(*risk));
	risk->limit = risk->capacity = risk->last_old = risk->largest_free = UNKNOWN;
	risk->by_pressure.level = risk->by_room.level = -1;
}

/*
 * A log may not say how far old can grow. It is taken to be at its limit if its size has never
 * changed, or once it has run out of room at this size.
 */
static void learn_limit(struct risk *risk, const struct jvm_facts *jvm, const struct collection *gc)
{
	int64_t capacity = jvm->collector == COLLECTOR_G1 ? gc->capacity.heap : gc->capacity.old;

	if (!known(capacity))
		return;
	risk->has_grown |= known(risk->capacity) && capacity != risk->capacity;
	risk->capacity = capacity;
	if (gc->outcome == OUTCOME_FAILED || gc->outcome == OUTCOME_REFUSED ||
	    gc->concurrent_mode_failure || known(risk->limit))
		risk->limit = max64(risk->limit, capacity);
}

int64_t risk_headroom(const struct risk *risk, const struct jvm_facts *jvm,
		      const struct collection *gc)
{
	bool is_g1 = jvm->collector == COLLECTOR_G1;
	int64_t limit = known_or(risk->limit, risk->has_grown ? UNKNOWN : risk->capacity);

	if (known(is_g1 ? jvm->max_heap : gc->old_max))
		return gc_headroom(jvm, gc);
	return known_excess(limit, is_g1 ? gc->after.heap : gc->after.old);
}

static void note_outcome(struct record_of_failure *record, bool failed)
{
	if (record->level < 0)
		return;
	record->tried[record->level] += 1 - record->tried[record->level] / LEVEL_MEMORY;
	record->failed[record->level] +=
		(float)failed - record->failed[record->level] / LEVEL_MEMORY;
}

/* Sets the level of the collection to come, and weighs its record and its neighbours' with a prior.
 */
static float by_record(struct record_of_failure *record, float level, float prior)
{
	int at = (int)minf(maxf(level, 0), RISK_LEVELS - 1);
	float tried = PRIOR_WEIGHT + record->tried[at];
	float failed = PRIOR_WEIGHT * prior + record->failed[at];

	record->level = at;
	/* What failed with more room speaks against this level, and what passed with less, for it.
	 */
	if (at + 1 < RISK_LEVELS) {
		tried += record->failed[at + 1];
		failed += record->failed[at + 1];
	}
	if (at > 0)
		tried += (record->tried[at - 1] - record->failed[at - 1]) / 2;
	return failed / tried;
}

/* The chance that an error passes `margin`, where one in twenty passes `reach`. Its tail is heavy.
 */
static float chance_over(float margin, float reach)
{
	float reaches = margin / maxf(reach, 1);
	float tail = 0.5F / (1 + 9 * reaches * reaches);

	return margin >= 0 ? tail : 1 - tail;
}

static void learn(struct risk *risk, const struct jvm_facts *jvm, const struct collection *gc)
{
	int64_t direct = known_excess(gc->before.old, risk->last_old);

	if (gc_copies_young(gc) && gc->outcome != OUTCOME_REFUSED && gc->outcome != OUTCOME_NONE) {
		note_outcome(&risk->by_pressure, gc->outcome == OUTCOME_FAILED);
		note_outcome(&risk->by_room, gc->outcome == OUTCOME_FAILED);
	}
	if (!gc->follows && known(direct))
		ratio_learn(&risk->direct, 1, (float)direct);
	if (gc->outcome == OUTCOME_OK && known(gc->after.survivor) && gc->before.eden)
		ratio_learn(&risk->survivors, 1, (float)gc->after.survivor);
	learn_limit(risk, jvm, gc);
	risk->last_old = gc->after.old;
	risk->largest_free = gc->old_largest_free;
	risk->by_pressure.level = risk->by_room.level = -1;
}

/* Whether Parallel's or Serial's policy would add a full collection after this much promotion. */
static bool has_sequel(const struct jvm_facts *jvm, const struct collection *gc,
		       struct average average, float promoted)
{
	struct collection next;

	next.old_capacity_before = gc->capacity.old;
	next.after.old = known_sum(gc->after.old, (int64_t)promoted);
	next.capacity.old = known(gc->capacity.old)
				    ? max64(gc->capacity.old, min64(next.after.old, gc->old_max))
				    : UNKNOWN;
	average_sample(&average, (int64_t)promoted);
	return rule_sequel(jvm, &next, (int64_t)average.padded);
}

static float chance_of_sequel(const struct jvm_facts *jvm, const struct collection *gc,
			      const struct promotion *promotion, const struct average *average)
{
	if (!has_sequel(jvm, gc, *average, promotion->high))
		return 0;
	if (!has_sequel(jvm, gc, *average, promotion->expected))
		return 0.25F;
	return has_sequel(jvm, gc, *average, promotion->low) ? 0.97F : 0.75F;
}

static bool will_refuse(const struct jvm_facts *jvm, const struct collection *gc,
			const struct average *average, int64_t young, int64_t headroom,
			int64_t direct)
{
	int64_t old = known_sum(gc->after.old, direct);
	struct safety_test test = {
		.padded = (int64_t)average->padded,
		.young = young,
		.old_room = rule_old_room(jvm, old, gc->capacity.old,
					  known_sum(gc->after.old, headroom)),
	};

	return !rule_attempt(jvm, &test);
}

void risk_take(struct risk *risk, const struct jvm_facts *jvm, const struct collection *gc,
	       const struct promotion *promotion, const struct average *average,
	       struct danger *danger)
{
	learn(risk, jvm, gc);

	bool is_g1 = jvm->collector == COLLECTOR_G1;
	int64_t headroom = risk_headroom(risk, jvm, gc);
	int64_t direct = (int64_t)ratio_or(&risk->direct, 0);
	int64_t eden = (int64_t)promotion->cohorts.usual.eden;
	int64_t young = eden + known_or(gc->after.survivor, 0);
	float need = promotion->expected;
	float reach = promotion->high - promotion->expected;
	float room = (float)known_excess(headroom, direct);

	*danger = (struct danger){ NAN, NAN, NAN, UNKNOWN, UNKNOWN };
	if (!known(headroom))
		return;
	/* G1 first fills eden from the free regions, and then copies into those that are left. */
	if (is_g1) {
		float region = (float)known_or(jvm->region, MB);

		young = min64(eden, (int64_t)room) + known_or(gc->after.survivor, 0);
		int64_t free =
			known_sum(gc->after.free, known_excess(jvm->max_heap, gc->capacity.heap));

		/* Where free regions are not counted, the last old one is taken to be half used. */
		room = maxf((known(free) ? (float)(free - direct) : room - region) - (float)eden,
			    0);
		need += ceilf(ratio_or(&risk->survivors, 0) / region) * region;
		reach += region;
	}
	danger->room = (int64_t)room;
	danger->need = (int64_t)need;
	if (young > 0)
		danger->exposure =
			(room + (is_g1 ? 0 : promotion->cohorts.usual.room)) / (float)young;
	/* With a full collection about to follow, the room that it will leave is anybody's guess.
	 */
	if (!promotion->learned ||
	    (!is_g1 && gc->kind == GC_YOUNG &&
	     (gc->outcome != OUTCOME_OK || rule_sequel(jvm, gc, (int64_t)average->padded))))
		return;

	float limit = (float)known_sum(headroom, is_g1 ? gc->after.heap : gc->after.old);
	bool cannot_fail =
		jvm->collector != COLLECTOR_CMS && room >= (float)young * 1.1F && eden > 0;
	float sums = cannot_fail ? 0 : chance_over(room - need, reach);
	float p_failure = by_record(&risk->by_pressure,
				    4 + 3 * log2f((room + 1) / (need + reach / 2 + 1)), sums);

	if (jvm->collector == COLLECTOR_CMS)
		p_failure = maxf(p_failure,
				 by_record(&risk->by_room,
					   RISK_LEVELS * sqrtf(room / maxf(limit, 1)), sums));
	if (cannot_fail || (is_g1 && !young))
		p_failure = 0;

	bool refused = young > 0 && will_refuse(jvm, gc, average, young, headroom, direct);
	float p_full = maxf(p_failure, chance_of_sequel(jvm, gc, promotion, average));

	danger->p_failure = refused ? 0 : p_failure;
	danger->p_full = refused ? 1 : p_full;
	if (danger->p_failure >= ALARM_PROBABILITY)
		danger->alarm = sums >= ALARM_PROBABILITY / 2 ? ALARM_PROMOTION : ALARM_RECURRENCE;
}
