/* SPDX-License-Identifier: MIT */
/* Predicts the next young collection's promotion, with a 90% prediction interval. */
#pragma once

#include "model/forecast/cohorts.h"
#include "model/forecast/interval.h"
#include "model/forecast/knn.h"
#include "model/forecast/regression.h"

struct promotion {
	struct cohorts cohorts;
	struct knn knn;
	struct regression regression;
	struct ratio history;
	struct ensemble ensemble;
	float long_losses[ENSEMBLE_EXPERTS]; /* absolute errors, with a slow decay */
	float features[KNN_FEATURES];
	float terms[REGRESSION_TERMS];
	float promoted[2]; /* the last, and the one before */
	float from_eden[2];
	int64_t learned;
	struct interval interval;
};

void promotion_init(struct promotion *promotion, const struct jvm_identity *jvm);
void promotion_take(struct promotion *promotion, const struct jvm_identity *jvm,
		    const struct collection *gc, float jvm_estimate);
