/* SPDX-License-Identifier: MIT */
/* The bytes that one allocation stands for, when it is sampled because it did not fit the TLAB. */
#pragma once

#include "model/number.h"

/* Start it zeroed. */
struct sample_weights {
	int64_t tlab;	 /* the size of the current one */
	int64_t untaken; /* of that size, by the objects that have crossed its end */
	int64_t pending; /* bytes allocated inside TLABs, and given to no sample yet */
};

/* `between`: what the thread allocated since its last sample. `new_tlab`: its size, or 0. */
int64_t sample_weights_take(struct sample_weights *weights, int64_t between, int64_t bytes,
			    int64_t new_tlab);
