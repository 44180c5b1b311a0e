// SPDX-License-Identifier: MIT
#include "model/forecast/promotion.h"

#include <math.h>
#include <string.h>

#define MISS_SHARE 0.1F
#define CAREER_KEPT 0.997F
#define LEAST_CAREER 50
/* A program that starts promotes much, and unlike later: errors only count in full after this. */
#define START_UP 24
#define FIRST_REACH 2.5F

enum promotion_expert {
	BY_COHORTS,
	BY_LATEST_RATES,
	BY_EDEN_SIZE,
	BY_AGE_ALONE,
	BY_ANALOGOUS_NEWBORN,
	BY_ANALOGOUS_ERROR,
	BY_ANALOGOUS_PROMOTION,
	BY_REGRESSION,
	BY_HISTORY,
	BY_JVM,
	EXPERTS, /* the seat after these holds their verdict */
};

enum next_collection {
	THEN_NEWBORN,
	THEN_ERROR,
	THEN_PROMOTED,
};

void promotion_init(struct promotion *promotion, const struct jvm_identity *jvm)
{
	*promotion = (struct promotion){ .reach = { FIRST_REACH, FIRST_REACH } };
	cohorts_init(&promotion->cohorts, jvm);
}

/*
 * Each miss widens its side of the range, and each hit narrows both by so little that they balance
 * when one in ten misses, whatever the errors' distribution.
 */
static void calibrate(struct promotion *promotion, float promoted)
{
	float step = 0.15F + 2.0F / (float)(promotion->learned + 4);
	bool missed[] = { promotion->low > promoted, promoted > promotion->high };

	for (int side = 0; side < 2; side++) {
		float *reach = &promotion->reach[side];

		*reach = missed[side] ? *reach * (1 + step) : *reach / (1 + step * MISS_SHARE / 2);
		*reach = minf(maxf(*reach, 0.05F), 100);
	}
	promotion->usual_error +=
		(fabsf(promoted - promotion->expected) - promotion->usual_error) / 5;
	promotion->usual_error = maxf(promotion->usual_error, 1);
}

static void learn(struct promotion *promotion, float promoted, float newborn)
{
	const float followups[] = {
		[THEN_NEWBORN] = newborn,
		[THEN_ERROR] = promoted - promotion->ensemble.guesses[BY_COHORTS],
		[THEN_PROMOTED] = promoted,
	};

	if (promotion->learned++) {
		float grown = minf((float)promotion->learned / START_UP, 1);
		float importance = grown * grown * grown * grown;

		ensemble_learn(&promotion->ensemble, EXPERTS, promoted, importance);
		for (int expert = 0; expert <= EXPERTS; expert++)
			promotion->careers[expert] =
				(promotion->careers[expert] + 1) * CAREER_KEPT +
				importance * fabsf(promotion->ensemble.guesses[expert] - promoted);
		knn_add(&promotion->knn, promotion->features, followups);
		regression_learn(&promotion->regression, promotion->terms, promoted);
		calibrate(promotion, promoted);
	}
	ratio_learn(&promotion->history, 1, promoted);
	promotion->promoted[1] = promotion->promoted[0];
	promotion->promoted[0] = promoted;
	promotion->newborn[1] = promotion->newborn[0];
	promotion->newborn[0] = newborn;
}

/* In noise, recent errors cannot tell the guesses apart, but a long record can. */
static int leader(const struct promotion *promotion)
{
	int best = EXPERTS;

	if (promotion->learned < 3)
		return BY_COHORTS;
	for (int expert = 0; promotion->learned > LEAST_CAREER && expert < EXPERTS; expert++)
		if (promotion->careers[expert] <
		    promotion->careers[best] * (best == EXPERTS ? 0.99F : 1))
			best = expert;
	return best;
}

void promotion_take(struct promotion *promotion, const struct jvm_identity *jvm,
		    const struct collection *gc, float jvm_estimate)
{
	const struct cohorts *cohorts = &promotion->cohorts;
	const struct flows *usual = &cohorts->usual;
	float newborn = cohorts_take(&promotion->cohorts, jvm, gc);
	float *guesses = promotion->ensemble.guesses;
	float then[ANALOGUE_FOLLOWUPS];
	float spread;

	if (!isnan(newborn))
		learn(promotion, (float)gc->promoted, newborn);

	const float features[ANALOGUE_FEATURES] = {
		usual->due,
		usual->staying,
		promotion->newborn[0],
		promotion->newborn[1] / 2,
		promotion->promoted[0],
		promotion->promoted[1] / 2,
	};

	memcpy(promotion->features, features, sizeof(features));
	knn_find(&promotion->knn, features, then);
	guesses[BY_COHORTS] = flows_promoted(usual, usual->newborn);
	guesses[BY_LATEST_RATES] = flows_promoted(&cohorts->latest, cohorts->latest.newborn);
	guesses[BY_EDEN_SIZE] =
		flows_promoted(usual, usual->eden * ratio_or(&cohorts->newborn_share, 0));
	guesses[BY_AGE_ALONE] = usual->tenured;
	guesses[BY_ANALOGOUS_NEWBORN] = flows_promoted(usual, then[THEN_NEWBORN]);
	guesses[BY_ANALOGOUS_ERROR] = maxf(guesses[BY_COHORTS] + then[THEN_ERROR], 0);
	guesses[BY_ANALOGOUS_PROMOTION] = then[THEN_PROMOTED];
	guesses[BY_HISTORY] = ratio_or(&promotion->history, 0);
	guesses[BY_JVM] = jvm_estimate;

	const float terms[REGRESSION_TERMS] = { 1, usual->due, guesses[BY_COHORTS],
						guesses[BY_ANALOGOUS_PROMOTION], jvm_estimate };

	memcpy(promotion->terms, terms, sizeof(terms));
	guesses[BY_REGRESSION] = regression_guess(&promotion->regression, terms);

	/* No more can be promoted than young holds. */
	float most = usual->eden > 0 ? 2 * (usual->eden + usual->due + usual->staying)
				     : (float)PLAUSIBLE_MAX;

	for (int expert = 0; expert < EXPERTS; expert++)
		guesses[expert] = minf(guesses[expert], most);
	guesses[EXPERTS] = ensemble_prediction(&promotion->ensemble, EXPERTS, &spread);
	promotion->expected = guesses[leader(promotion)];
	promotion->scale = promotion->usual_error + spread + promotion->expected / 256;
	promotion->low = maxf(promotion->expected - promotion->reach[0] * promotion->scale, 0);
	promotion->high = minf(promotion->expected + promotion->reach[1] * promotion->scale, most);
}
