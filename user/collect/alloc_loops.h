/* SPDX-License-Identifier: MIT */
/*
 * Allocation sites that follow each other in a fixed order. Such a loop can end every TLAB on the
 * same few objects, so the samples only tell how much it allocates as a whole. A short run of
 * consecutive allocations tells how that is divided.
 */
#pragma once

#include "user/collect/class_histogram.h"

struct allocation {
	struct tally_key key; /* with the site as its kind */
	int64_t bytes;
};

struct loop_site;

/* Start it zeroed. */
struct alloc_loops {
	struct loop_site *sites;
};

/* Consecutive allocations of one thread. */
void alloc_loops_take(struct alloc_loops *loops, const struct allocation *run, size_t count);

/* The runs so far count for half from now on. */
void alloc_loops_age(struct alloc_loops *loops);

/* Divides the weights of each loop's sites anew. */
void alloc_loops_correct(struct alloc_loops *loops, struct class_tally **weights);
void alloc_loops_free(struct alloc_loops *loops);
