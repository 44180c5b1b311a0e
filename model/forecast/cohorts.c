// SPDX-License-Identifier: MIT
#include "model/forecast/cohorts.h"

#include <math.h>

#include "model/policy/rules.h"

/* PLABs and free lists make old grow by somewhat more than was promoted. */
#define MOST_WASTE 1.25F
#define WASTE 1.05F

/* Estimates of how much of what is due for promotion will survive. */
enum survival_expert {
	BY_AGE,
	BY_OWN_PAST,
	BY_THRESHOLD,
	BY_ANY_THRESHOLD,
	BY_NO_DEATHS,
	EXPERTS,
};

void cohorts_init(struct cohorts *cohorts, const struct jvm_identity *jvm)
{
	*cohorts = (struct cohorts){ .counted = jvm->from_start,
				     .threshold = UNKNOWN,
				     .young_regions = UNKNOWN,
				     .survival.tracks_recent = true,
				     .fill = 1 };
}

/* With no threshold to go by, the survivors are one cohort, of which some share is promoted. */
static int threshold_of(const struct cohorts *cohorts)
{
	return (int)min64(known_or(cohorts->threshold, 1), AGES);
}

static void set_ages(struct cohorts *cohorts, const struct age_table *ages)
{
	for (int age = 1; age < AGES; age++)
		cohorts->bytes[age] = (float)ages->bytes[age];
	cohorts->counted = true;
}

/* An age that was never seen to survive or die is taken to be like the one before it. */
static struct flows flows_of(struct cohorts *cohorts, bool latest)
{
	int threshold = threshold_of(cohorts);
	struct flows flows = { .room = threshold ? cohorts->limit * cohorts->fill : 0 };
	float *experts = cohorts->tenured.experts;
	float tenuring = ratio_pick(&cohorts->any_tenuring, latest, 1);
	float survival = 1;
	int oldest = MAX_AGE;

	experts[BY_AGE] = experts[BY_OWN_PAST] = 0;
	while (oldest && !(cohorts->bytes[oldest] > 0))
		oldest--;
	for (int age = 1; age <= oldest; age++) {
		float bytes = cohorts->bytes[age];

		survival = (float)survival_rate(&cohorts->survival, age,
						latest ? SURVIVAL_LAST : SURVIVAL_RECENT, survival);
		if (age < threshold) {
			flows.staying += bytes * survival;
			continue;
		}
		flows.due += bytes;
		experts[BY_AGE] += bytes * survival;
		experts[BY_OWN_PAST] += bytes * (age > 1 ? cohorts->last_survival[age] : survival);
	}
	experts[BY_ANY_THRESHOLD] = flows.due * tenuring;
	experts[BY_THRESHOLD] =
		flows.due * ratio_pick(&cohorts->tenuring[threshold % AGES], latest, tenuring);
	experts[BY_NO_DEATHS] = flows.due;
	flows.tenured = flows.due > 0 ? ensemble_prediction(&cohorts->tenured, EXPERTS, NULL) : 0;
	flows.from_eden = ratio_pick(&cohorts->from_eden, latest, 0);
	return flows;
}

/* Without a table, each cohort grows older at its usual rate, and the rest of the space is new. */
static void carry_forward(struct cohorts *cohorts, float survivors)
{
	int threshold = threshold_of(cohorts);
	float *bytes = cohorts->bytes;
	float older = 0;

	for (int age = MAX_AGE; age > 1; age--) {
		float rate = (float)survival_rate(&cohorts->survival, age - 1, SURVIVAL_RECENT, 1);

		bytes[age] = age <= threshold ? bytes[age - 1] * rate : 0;
		older += bytes[age];
	}

	/* With uncounted ages, leave at least an average age's share for age 1. */
	float most = cohorts->counted ? survivors
				      : survivors * (float)(threshold - 1) /
						(float)maxf((float)threshold, 1);

	for (int age = 2; older > most && age < AGES; age++)
		bytes[age] *= most / older;
	bytes[1] = survivors - minf(older, most);
	cohorts->counted = false;
}

static float learn(struct cohorts *cohorts, const struct jvm_identity *jvm,
		   const struct collection *gc, float survivors)
{
	int threshold = threshold_of(cohorts);
	/* G1's threshold is only known now. */
	struct flows expected =
		traits_of(jvm)->shares_regions ? flows_of(cohorts, false) : cohorts->usual;
	float promoted = (float)gc->promoted;
	float limit = (float)gc_survivor_limit(jvm, gc);
	float occupied = (float)known_or(gc->after.survivor, (int64_t)survivors);
	bool full = limit > 0 && occupied >= limit * SURVIVOR_FULL_IN_FORECAST;
	/* Only an object larger than the room that is left can have overflowed. */
	bool overflowed = promoted > limit - occupied &&
			  promoted > expected.due * (full ? WASTE : MOST_WASTE) + (float)gc->grain;
	float from_eden =
		gc->ages.known ? (float)gc->ages.bytes[1] : maxf(survivors - expected.staying, 0);

	if (overflowed)
		from_eden =
			maxf(from_eden, survivors + promoted - expected.staying - expected.tenured);
	if (!overflowed && expected.due > 0) {
		ensemble_learn(&cohorts->tenured, EXPERTS, promoted, 1);
		ratio_learn(&cohorts->tenuring[threshold % AGES], expected.due,
			    minf(promoted, expected.due * 2));
		ratio_learn(&cohorts->any_tenuring, expected.due, minf(promoted, expected.due * 2));
	}
	if (overflowed && full)
		cohorts->fill += (survivors / limit - cohorts->fill) / 2;
	else if (limit > 0)
		cohorts->fill = maxf(cohorts->fill, survivors / limit);
	for (int age = 1; age < AGES; age++)
		cohorts->last_survival[age] = 1;
	/* Overflow promotes objects of any age, which would be mistaken for their death. */
	for (int age = 1; cohorts->counted && gc->ages.known && !(overflowed && full) &&
			  age < min64(threshold, MAX_AGE);
	     age++) {
		float survived = minf((float)gc->ages.bytes[age + 1], cohorts->bytes[age]);

		survival_learn(&cohorts->survival, age, cohorts->bytes[age], survived);
		cohorts->last_survival[age + 1] = survived / maxf(cohorts->bytes[age], 1);
	}
	ratio_learn(&cohorts->from_eden, 1, from_eden);
	ratio_learn(&cohorts->eden_share, cohorts->usual.eden, from_eden);
	return from_eden;
}

/* Up to JDK 21, the pools show young with a reserve, for when the GCLocker delays a pause. */
static int64_t g1_limit(const struct jvm_identity *jvm, int64_t young_regions, bool has_reserve)
{
	if (has_reserve)
		young_regions = young_regions * 100 / (100 + G1_LOCKER_RESERVE_PERCENT);
	return jvm->region * divide_up(young_regions, jvm->survivor_ratio);
}

/*
 * G1 sets its threshold when the next pause starts, for the young size that it has just chosen.
 * Some sources show that size with a reserve on top; the limits that follow tell which.
 */
static void look_ahead_g1(struct cohorts *cohorts, const struct jvm_identity *jvm,
			  const struct collection *gc)
{
	int64_t young = known_sum(gc->capacity.eden, gc->after.survivor);
	int64_t regions = known(young) && jvm->region > 0 ? divide_up(young, jvm->region) : UNKNOWN;
	int64_t limit = gc_survivor_limit(jvm, gc);
	struct age_table ages = { .known = true };

	if (known(limit) && cohorts->young_regions > 0)
		cohorts->reserve_votes += (limit == g1_limit(jvm, cohorts->young_regions, true)) -
					  (limit == g1_limit(jvm, cohorts->young_regions, false));
	if (regions > 0 && (regions != cohorts->young_regions || !known(limit)))
		limit = g1_limit(jvm, regions, cohorts->reserve_votes > 0);
	if (!known(limit) && cohorts->limit > 0)
		limit = (int64_t)cohorts->limit;
	cohorts->young_regions = regions;
	cohorts->limit = (float)known_or(limit, 0);
	for (int age = 1; age < AGES; age++)
		ages.bytes[age] = (int64_t)cohorts->bytes[age];
	if (known(cohorts->threshold) && known(limit))
		cohorts->threshold = rule_threshold(jvm, &ages, rule_desired_survivor(jvm, limit));
}

float cohorts_take(struct cohorts *cohorts, const struct jvm_identity *jvm,
		   const struct collection *gc)
{
	float survivors = (float)known_or(ages_from(&gc->ages, 1), known_or(gc->after.survivor, 0));
	bool has_regions = traits_of(jvm)->shares_regions;
	float from_eden = NAN;

	if (has_regions && gc_copies_young(gc)) {
		cohorts->threshold = known_or(gc->threshold, cohorts->threshold);
		if (gc->ages_before.known && !cohorts->counted)
			set_ages(cohorts, &gc->ages_before);
	}
	if (gc->outcome == OUTCOME_OK && known(gc->promoted))
		from_eden = learn(cohorts, jvm, gc, survivors);
	if (gc->ages.known)
		set_ages(cohorts, &gc->ages);
	else if (gc->outcome != OUTCOME_REFUSED)
		carry_forward(cohorts, survivors);
	cohorts->counted |= survivors == 0 && known(gc->after.survivor);
	cohorts->threshold = known_or(gc->threshold, cohorts->threshold);
	if (has_regions)
		look_ahead_g1(cohorts, jvm, gc);
	else
		cohorts->limit =
			(float)known_or(gc->next_survivor,
					known_or(gc->capacity.survivor, (int64_t)cohorts->limit));
	if (!(cohorts->limit > 0) || survivors > cohorts->limit * 4)
		cohorts->limit = survivors;
	cohorts->latest = flows_of(cohorts, true);
	cohorts->usual = flows_of(cohorts, false);
	cohorts->usual.eden = (float)known_or(gc->capacity.eden, known_or(gc->before.eden, 0));
	return from_eden;
}
