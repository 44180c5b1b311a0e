/* SPDX-License-Identifier: MIT */
/* Online least absolute deviations regression, with exponential forgetting. */
#pragma once

#define REGRESSION_TERMS 5

/* Start it zeroed. */
struct regression {
	double sums[REGRESSION_TERMS][REGRESSION_TERMS + 1];
	double coefficients[REGRESSION_TERMS];
	double mean_error;
	unsigned int count;
};

float regression_predict(const struct regression *regression, const float terms[REGRESSION_TERMS]);
void regression_learn(struct regression *regression, const float terms[REGRESSION_TERMS],
		      float observed);
