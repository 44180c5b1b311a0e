// SPDX-License-Identifier: MIT
#include "model/analysis/sample_weights.h"

/* TLABRefillWasteFraction: HotSpot retires a TLAB with less than this share left. */
#define WASTE_FRACTION 64

/*
 * An object crosses a TLAB's end with a probability proportional to its size, so it stands for the
 * TLAB's bytes. But an object of S bytes cannot lie in the last S of them, so those are left for
 * the smaller objects that are sampled later.
 */
int64_t sample_weights_take(struct sample_weights *weights, int64_t between, int64_t bytes,
			    int64_t new_tlab)
{
	int64_t tlab = weights->tlab ? weights->tlab : new_tlab;
	int64_t pending = weights->pending + between;
	int64_t taken = min64(pending, max64(weights->untaken - bytes, 0));

	if (bytes <= tlab / WASTE_FRACTION)
		taken = pending;
	else if (tlab)
		taken = max64(taken, pending - 2 * tlab);
	weights->pending = pending - taken;
	weights->untaken = new_tlab ? new_tlab - bytes : weights->untaken - taken;
	weights->tlab = new_tlab ? new_tlab : weights->tlab;
	return taken + bytes;
}
