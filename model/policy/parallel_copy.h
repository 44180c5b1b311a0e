/* SPDX-License-Identifier: MIT */
/* A Parallel worker copies through a buffer (PLAB) for each space. Its unused end is lost. */
#pragma once

#include "model/number.h"

#define PARALLEL_YOUNG_PLAB (32 * KB)
#define PARALLEL_OLD_PLAB (8 * KB)

struct plab {
	int64_t size;
	int64_t left;
	bool is_closed; /* a refill failed, and none is tried again in this collection */
};

struct plab_copied {
	int64_t count;
	int64_t claimed; /* bytes of the space, for new buffers and for objects outside them */
};

/* Copies as many of `count` objects of one size as it can, to a space with `room` bytes free. */
struct plab_copied plab_copy(struct plab *plab, int64_t size, int64_t count, int64_t room);
