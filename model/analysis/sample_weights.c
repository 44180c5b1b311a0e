// SPDX-License-Identifier: MIT
#include "model/analysis/sample_weights.h"

/* HotSpot gives up a buffer when less than this share of it is left. */
#define WASTE_FRACTION 64

/*
 * The object that crosses a buffer's end is chosen in proportion to its size, so it stands for
 * the buffer. But one of S bytes could only have been inside it while S were left, so it stands
 * for S less; the rest waits for the smaller objects that go on to fill it.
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
