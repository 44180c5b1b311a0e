// SPDX-License-Identifier: MIT
#include "model/forecast/regression.h"

#include <math.h>
#include <string.h>

#define TERMS REGRESSION_TERMS
#define FORGETTING_FACTOR 0.995
/* Terms are often collinear; ridge regularization keeps the normal equations solvable. */
#define RIDGE 1e-4
/* After so many points, one more hardly moves the fit. */
#define SETTLED 256
#define SOLVE_EVERY 4

float regression_predict(const struct regression *regression, const float terms[TERMS])
{
	double fitted = 0;

	for (int i = 0; i < TERMS; i++)
		fitted += regression->coefficients[i] * terms[i];
	return fitted > 0 && fitted < 1e18 ? (float)fitted : 0;
}

static void solve(struct regression *regression)
{
	double rows[TERMS][TERMS + 1];

	memcpy(rows, regression->sums, sizeof(rows));
	for (int i = 0; i < TERMS; i++)
		rows[i][i] = rows[i][i] * (1 + RIDGE) + 1e-9;
	for (int pivot = 0; pivot < TERMS; pivot++) {
		rows[pivot][pivot] = 1 / rows[pivot][pivot];
		for (int row = pivot + 1; row < TERMS; row++) {
			double multiple = rows[row][pivot] * rows[pivot][pivot];

			for (int column = pivot + 1; column <= TERMS; column++)
				rows[row][column] -= multiple * rows[pivot][column];
		}
	}
	for (int row = TERMS - 1; row >= 0; row--) {
		double rest = rows[row][TERMS];

		for (int column = row + 1; column < TERMS; column++)
			rest -= rows[row][column] * regression->coefficients[column];
		regression->coefficients[row] = rest * rows[row][row];
	}
}

/* Iteratively reweighted least squares: a weight of 1 / error minimizes absolute errors. */
void regression_learn(struct regression *regression, const float terms[TERMS], float observed)
{
	double error = fabs((double)observed - regression_predict(regression, terms));

	regression->mean_error += (error + 1 - regression->mean_error) / 16;

	double weight = 1 / (error + regression->mean_error / 4);

	for (int row = 0; row < TERMS; row++)
		for (int column = 0; column <= TERMS; column++)
			regression->sums[row][column] =
				regression->sums[row][column] * FORGETTING_FACTOR + 1e-30 +
				weight * terms[row] * (column < TERMS ? terms[column] : observed);
	if (++regression->count < SETTLED || regression->count % SOLVE_EVERY == 0)
		solve(regression);
}
