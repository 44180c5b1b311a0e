// SPDX-License-Identifier: MIT
#include "model/forecast/look_risk.h"

#include <math.h>
#include <string.h>

#include "model/forecast/room.h"

/* A look sees most of what decides, so its alarm asks for more than history's. */
#define ALARM_PROBABILITY 0.4
#define PRIOR_WEIGHT 4.0F
/* What parallel copying loses at the ends of PLABs and regions, and how far off that may be */
#define USUAL_WASTE 0.04F
#define WASTE_ERROR 0.04F
/* How often live data is dropped, in the time that eden takes to fill */
#define DROPS_PER_EDEN 0.4F
/* The chance that the data in retained regions is still reached at the next pause */
#define RETAINED_LIVE 0.65F

void look_risk_take(struct look_risk *look_risk, const struct jvm_identity *jvm,
		    const struct collection *gc)
{
	for (int kind = 0; gc && kind < LOOK_KINDS; kind++) {
		struct failure_bin *bins = look_risk->bins[kind][look_risk->old_regions];

		if (look_risk->levels[kind])
			count_outcome(&bins[look_risk->levels[kind] - 1], gc);
	}
	memset(look_risk->levels, 0, sizeof(look_risk->levels));
	if (!gc) {
		collection_init(&look_risk->last, GC_YOUNG);
		return;
	}
	look_risk->last = *gc;
	look_risk->old_regions = gc->kind == GC_MIXED ? OLD_MIXED : OLD_NONE;
	if (traits_of(jvm)->shares_regions && gc->outcome == OUTCOME_FAILED &&
	    release_has(jvm->jdk, G1_RETAINS_FAILED_REGIONS)) {
		look_risk->old_regions = OLD_RETAINED;
		look_risk->retained += (float)(gc->after.old - gc->before.old);
	} else {
		look_risk->retained = 0;
	}
}

/* Survivors take free regions as promoted objects do, and pinned regions are not copied. */
static struct demand g1_demand(const struct jvm_identity *jvm, const struct young_state *state,
			       const struct outlook *outlook, struct demand demand)
{
	float region = (float)known_or(jvm->region, MB);
	float young = outlook->eden + (float)known_or(state->used.survivor, 0);
	float movable = maxf(1 - (float)known_or(state->pinned, 0) / young, 0);

	demand.spare = 0;
	/* The region that eden is filling is no longer free, but still has room. */
	demand.room = ceilf((float)room_when_full(jvm, state) / region) * region;
	demand.room = maxf(demand.room - roundf(demand.direct / region) * region, 0);
	demand.need = outlook->copied * (1 + USUAL_WASTE) * movable;
	/* Old goes on filling its last region, and the last survivor region is left partly empty.
	 */
	demand.error_95 += region / 2;
	return demand;
}

static struct demand demand_of(const struct risk *history, const struct jvm_identity *jvm,
			       const struct collection *now, const struct young_state *state,
			       const struct outlook *outlook)
{
	float direct = ratio_or(&history->direct, 0) * outlook->unseen / outlook->eden;
	float waste = traits_of(jvm)->is_single_threaded ? 0 : outlook->copied * USUAL_WASTE;
	/* The experts were weighed on collections that succeeded, so a burst counts in full. */
	float by_rule = maxf(outlook->tenured, outlook->copied + waste - outlook->survivor);

	return (struct demand){
		.eden = outlook->eden,
		.direct = direct,
		.need = maxf(outlook->promoted.expected, by_rule),
		.error_95 = outlook->copied * WASTE_ERROR + 2 * outlook->error + outlook->growth +
			    outlook->unseen / 8 + direct,
		.room = maxf((float)state->used.free - direct, 0),
		.limit = (float)now->old_max,
		.spare = by_rule > 0 || outlook->kind == LOOK_PARTIAL
				 ? 0
				 : outlook->survivor - outlook->copied - waste,
	};
}

/*
 * The chance that the need passes the room, and that what makes it up is still live by then; or
 * that the `retained` regions, which are taken to be half live, fill what is left.
 */
static float prior_of(const struct demand *demand, const struct outlook *outlook, float retained)
{
	float margin = demand->room + demand->spare - demand->need;
	float stays = expf(-DROPS_PER_EDEN * outlook->unseen / outlook->eden);
	float by_young = chance_over(margin, demand->error_95) * (demand->room > 0 ? stays : 1);
	float by_old =
		retained > 0 ? RETAINED_LIVE * chance_over(margin - retained / 2, retained / 2) : 0;

	return by_young + (1 - by_young) * by_old;
}

void look_risk_assess(struct look_risk *look_risk, const struct risk *history,
		      const struct jvm_identity *jvm, const struct young_state *state,
		      const struct outlook *outlook, const struct average *average,
		      struct failure_risk *failure_risk)
{
	struct collection now = look_risk->last;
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
	struct demand demand = demand_of(history, jvm, &now, state, outlook);

	if (has_regions)
		demand = g1_demand(jvm, state, outlook, demand);
	if (can_fragment)
		demand = cms_demand(history, &now, demand);

	float young = demand.eden + (float)known_or(state->used.survivor, 0);
	bool refused = will_refuse(jvm, &now, &tested, (int64_t)young, state->used.free,
				   (int64_t)demand.direct);
	float most = outlook->kind == LOOK_PARTIAL
			     ? young
			     : minf(young, demand.need + outlook->unseen + demand.error_95);
	bool cannot_fail = !can_fragment && look_risk->old_regions != OLD_RETAINED &&
			   (refused || room_takes(demand.room, most));
	float prior = prior_of(&demand, outlook, look_risk->retained) *
		      (refused ? CMS_ATTEMPT_AFTER_ALL : 1);
	int level = (int)minf((1 - prior) * LOOK_LEVELS, LOOK_LEVELS - 1);
	const struct failure_bin *bins = look_risk->bins[outlook->kind][look_risk->old_regions];

	look_risk->levels[outlook->kind] = cannot_fail ? 0 : level + 1;
	failure_risk->room = (int64_t)demand.room;
	failure_risk->need = (int64_t)demand.need;
	failure_risk->exposure = (demand.room + (has_regions ? 0 : outlook->survivor)) / young;
	failure_risk->p_failure =
		cannot_fail ? 0 : calibrate(bins, LOOK_LEVELS, level, prior, PRIOR_WEIGHT);
	failure_risk->p_full =
		refused ? 1
			: fmax(failure_risk->p_failure,
			       chance_of_followup(jvm, &now, &outlook->promoted, average));
	if (failure_risk->p_failure < ALARM_PROBABILITY)
		return;
	if (prior_of(&demand, outlook, 0) >= failure_risk->p_failure / 2)
		failure_risk->alarm = ALARM_PROMOTION;
	else
		failure_risk->alarm =
			look_risk->old_regions == OLD_RETAINED ? ALARM_RETAINED : ALARM_RECURRENCE;
}
