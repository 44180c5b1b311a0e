// SPDX-License-Identifier: MIT
#include "tests/unit/unit.h"

#include <stdlib.h>

#include "model/analysis/histogram.h"
#include "model/number.h"
#include "model/policy/average.h"

TEST(padded_average_equals_hotspots_to_the_bit)
{
	const int64_t samples[] = { 349224, 1047560, 0, 0, 0, 166624 };
	const float padded[] = { 349224, 1222144, 991674.625F, 874694, 804505.625F, 748461.625F };
	struct average average = { .weight = 10, .padding = 3 };

	for (size_t i = 0; i < COUNT(samples); i++) {
		average_sample(&average, samples[i]);
		assert_true(average.padded == padded[i]);
	}
}

TEST(percentiles_are_within_half_a_percent_at_any_scale)
{
	static struct histogram histogram;

	for (int64_t scale = 1; scale <= SECOND; scale *= 10) {
		histogram = (struct histogram){ 0 };
		assert_int_equal(histogram_percentile(&histogram, 50), UNKNOWN);
		for (int64_t i = 1; i <= 1000; i++)
			histogram_add(&histogram, i * scale);
		for (int percent = 1; percent < 100; percent++) {
			int64_t exact = percent * 10 * scale;

			assert_true(llabs(histogram_percentile(&histogram, percent) - exact) <=
				    exact / 200);
		}
		assert_int_equal(histogram_percentile(&histogram, 100), 1000 * scale);
	}
}
