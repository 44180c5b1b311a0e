// SPDX-License-Identifier: MIT
#include "model/policy/g1_predictor.h"

#include "model/policy/release.h"

#define SAMPLE_WEIGHT 0.3
#define PADDING 0.5
#define TRUSTED_SAMPLES 5
#define FIRST_SURVIVAL 0.4
#define FIRST_SINGLE_REGIONS 8

void g1_predictor_add_weighted(struct g1_predictor *predictor, int64_t jdk, double sample,
			       double weight)
{
	double step = sample - predictor->mean;
	double kept = 1 - weight;
	double spread = weight * step * step * (release_has(jdk, G1_DAMPS_VARIANCE) ? kept : 1);

	if (!predictor->samples) {
		*predictor = g1_predictor_of(sample);
		return;
	}
	predictor->samples++;
	predictor->mean += weight * step;
	predictor->variance = kept * (predictor->variance + spread);
	predictor->last = sample;
}

void g1_predictor_add(struct g1_predictor *predictor, int64_t jdk, double sample)
{
	g1_predictor_add_weighted(predictor, jdk, sample, SAMPLE_WEIGHT);
}

double g1_predict(const struct g1_predictor *predictor)
{
	double doubt = predictor->mean * (double)(TRUSTED_SAMPLES - predictor->samples) / 2;

	if (!predictor->samples)
		return predictor->mean;
	return predictor->mean + PADDING * fmax(sqrt(predictor->variance), doubt);
}

struct g1_predictor g1_first_survival(void)
{
	return g1_predictor_of(FIRST_SURVIVAL);
}

void g1_eden_survival_start(struct g1_eden_survival *survival)
{
	*survival = (struct g1_eden_survival){
		1, FIRST_SINGLE_REGIONS, { g1_first_survival() }, { FIRST_SURVIVAL }
	};
}

static int64_t band_end(const struct g1_eden_survival *survival, int64_t start)
{
	return start + (start < survival->single ? 1 : start / 4);
}

void g1_eden_survival_add(struct g1_eden_survival *survival, int64_t jdk, int64_t region,
			  struct g1_curve survived, int64_t regions, bool extends)
{
	double inherited = survival->rates[survival->bands - 1].last;
	double before = 0;
	double rate = 0;
	int band = 0;

	for (int64_t start = 0; start < regions && band < G1_EDEN_BANDS; band++) {
		int64_t end = min64(band_end(survival, start), regions);
		double sum = g1_curve_at(survived, end);

		if (band == survival->bands) {
			survival->bands++;
			if (release_has(jdk, G1_INHERITS_SURVIVAL))
				survival->rates[band] = g1_predictor_of(inherited);
		}
		rate = (sum - before) / (double)((end - start) * region);
		g1_predictor_add(&survival->rates[band], jdk, rate);
		before = sum;
		start = end;
	}
	for (; extends && regions && band < survival->bands; band++)
		g1_predictor_add(&survival->rates[band], jdk, rate);
	for (band = 0; band < survival->bands; band++)
		survival->predicted[band] = fmin(g1_predict(&survival->rates[band]), 1);
}

double g1_eden_survival_predict(const struct g1_eden_survival *survival, int64_t regions)
{
	double sum = 0;
	int band = 0;

	for (int64_t start = 0; start < regions; band++) {
		int64_t end = band == survival->bands - 1
				      ? regions
				      : min64(band_end(survival, start), regions);

		sum += survival->predicted[band] * (double)(end - start);
		start = end;
	}
	return sum;
}
