// SPDX-License-Identifier: MIT
#include "tests/unit/unit.h"

#include "model/analysis/series.h"

TEST(merged_points_keep_every_extreme)
{
	static const enum keep keeps[SERIES_COLUMNS] = { KEEP_MOST, KEEP_LEAST };
	struct point points[16];

	for (int64_t spike = 0; spike < 300; spike++) {
		struct series series = { keeps, points, COUNT(points) };
		int found = 0;

		for (int64_t i = 0; i < 300; i++)
			series_add(&series, &(struct point){ i,
							     i,
							     { i == spike ? 9 : UNKNOWN,
							       i == spike ? 1
							       : i % 2	  ? 5
									  : UNKNOWN } });
		for (int64_t i = 0; i < series.count; i++)
			found += points[i].values[0] == 9 && points[i].values[1] == 1 &&
				 points[i].first_ns <= spike && spike <= points[i].last_ns;
		assert_int_equal(found, 1);
	}
}
