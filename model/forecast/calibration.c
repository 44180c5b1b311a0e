// SPDX-License-Identifier: MIT
#include "model/forecast/calibration.h"

#include "model/forecast/simd.h"

/* Each level remembers about this many collections. */
#define LEVEL_MEMORY 40.0F

float chance_over(float margin, float error_95)
{
	float scaled = margin / maxf(error_95, 1);
	float tail = 0.5F / (1 + 9 * scaled * scaled);

	return margin >= 0 ? tail : 1 - tail;
}

float calibrate(const struct failure_bin *bins, int levels, int at, float prior, float weight)
{
	float tried = weight + bins[at].tried;
	float failed = weight * prior + bins[at].failed;

	if (at + 1 < levels) {
		tried += bins[at + 1].failed;
		failed += bins[at + 1].failed;
	}
	if (at > 0)
		tried += (bins[at - 1].tried - bins[at - 1].failed) / 2;
	return failed / tried;
}

void count_outcome(struct failure_bin *bin, const struct collection *gc)
{
	if (!gc_copies_young(gc) || gc->outcome == OUTCOME_NONE)
		return;
	bin->tried += 1 - bin->tried / LEVEL_MEMORY;
	bin->failed += (float)(gc->outcome == OUTCOME_FAILED) - bin->failed / LEVEL_MEMORY;
}
