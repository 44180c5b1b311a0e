// SPDX-License-Identifier: MIT
#include "model/forecast/promotion.h"

#include <math.h>
#include <string.h>

#define LONG_LOSS_DECAY 0.997F
#define LEAST_FOR_LEADER 50
/* Promotion at start-up is untypical, so errors count in full only after this many collections. */
#define START_UP 24

enum promotion_expert {
	BY_COHORTS,
	BY_LATEST_RATES,
	BY_EDEN_SIZE,
	BY_AGE_ALONE,
	BY_KNN_FROM_EDEN,
	BY_KNN_ERROR,
	BY_KNN_PROMOTED,
	BY_REGRESSION,
	BY_HISTORY,
	BY_JVM,
	EXPERTS, /* the entry at this index holds their weighted median */
};

enum knn_target {
	TARGET_FROM_EDEN,
	TARGET_ERROR,
	TARGET_PROMOTED,
};

void promotion_init(struct promotion *promotion, const struct jvm_identity *jvm)
{
	*promotion = (struct promotion){ .interval = interval_start };
	cohorts_init(&promotion->cohorts, jvm);
}

static void learn(struct promotion *promotion, float promoted, float from_eden)
{
	const float targets[] = {
		[TARGET_FROM_EDEN] = from_eden,
		[TARGET_ERROR] = promoted - promotion->ensemble.experts[BY_COHORTS],
		[TARGET_PROMOTED] = promoted,
	};

	if (promotion->learned++) {
		float grown = minf((float)promotion->learned / START_UP, 1);
		float importance = grown * grown * grown * grown;

		ensemble_learn(&promotion->ensemble, EXPERTS, promoted, importance);
		for (int expert = 0; expert <= EXPERTS; expert++)
			promotion->long_losses[expert] =
				(promotion->long_losses[expert] + 1) * LONG_LOSS_DECAY +
				importance * fabsf(promotion->ensemble.experts[expert] - promoted);
		knn_add(&promotion->knn, promotion->features, targets);
		regression_learn(&promotion->regression, promotion->terms, promoted);
		interval_learn(&promotion->interval, promoted, promotion->learned);
	}
	ratio_learn(&promotion->history, 1, promoted);
	promotion->promoted[1] = promotion->promoted[0];
	promotion->promoted[0] = promoted;
	promotion->from_eden[1] = promotion->from_eden[0];
	promotion->from_eden[0] = from_eden;
}

/* Follow the leader: in noise, only long-term losses tell the experts apart. */
static int leader(const struct promotion *promotion)
{
	int best = EXPERTS;

	if (promotion->learned < 3)
		return BY_COHORTS;
	for (int expert = 0; promotion->learned > LEAST_FOR_LEADER && expert < EXPERTS; expert++)
		if (promotion->long_losses[expert] <
		    promotion->long_losses[best] * (best == EXPERTS ? 0.99F : 1))
			best = expert;
	return best;
}

void promotion_take(struct promotion *promotion, const struct jvm_identity *jvm,
		    const struct collection *gc, float jvm_estimate)
{
	const struct cohorts *cohorts = &promotion->cohorts;
	const struct flows *usual = &cohorts->usual;
	float from_eden = cohorts_take(&promotion->cohorts, jvm, gc);
	float *experts = promotion->ensemble.experts;
	float nearest[KNN_TARGETS];
	float spread;

	if (!isnan(from_eden))
		learn(promotion, (float)gc->promoted, from_eden);

	const float features[KNN_FEATURES] = {
		usual->due,
		usual->staying,
		promotion->from_eden[0],
		promotion->from_eden[1] / 2,
		promotion->promoted[0],
		promotion->promoted[1] / 2,
	};

	memcpy(promotion->features, features, sizeof(features));
	knn_find(&promotion->knn, features, nearest);
	experts[BY_COHORTS] = flows_promoted(usual, usual->from_eden);
	experts[BY_LATEST_RATES] = flows_promoted(&cohorts->latest, cohorts->latest.from_eden);
	experts[BY_EDEN_SIZE] =
		flows_promoted(usual, usual->eden * ratio_or(&cohorts->eden_share, 0));
	experts[BY_AGE_ALONE] = usual->tenured;
	experts[BY_KNN_FROM_EDEN] = flows_promoted(usual, nearest[TARGET_FROM_EDEN]);
	experts[BY_KNN_ERROR] = maxf(experts[BY_COHORTS] + nearest[TARGET_ERROR], 0);
	experts[BY_KNN_PROMOTED] = nearest[TARGET_PROMOTED];
	experts[BY_HISTORY] = ratio_or(&promotion->history, 0);
	experts[BY_JVM] = jvm_estimate;

	const float terms[REGRESSION_TERMS] = { 1, usual->due, experts[BY_COHORTS],
						experts[BY_KNN_PROMOTED], jvm_estimate };

	memcpy(promotion->terms, terms, sizeof(terms));
	experts[BY_REGRESSION] = regression_predict(&promotion->regression, terms);

	/* No more can be promoted than young holds. */
	float most = usual->eden > 0 ? 2 * (usual->eden + usual->due + usual->staying)
				     : (float)PLAUSIBLE_MAX;

	for (int expert = 0; expert < EXPERTS; expert++)
		experts[expert] = minf(experts[expert], most);
	experts[EXPERTS] = ensemble_prediction(&promotion->ensemble, EXPERTS, &spread);
	interval_set(&promotion->interval, experts[leader(promotion)], spread, most);
}
