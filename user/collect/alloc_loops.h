/* SPDX-License-Identifier: MIT */
/*
 * Corrects the sampling bias of loops. A loop can end every TLAB on the same few objects, so
 * samples only give its total. A short run of consecutive allocations gives the proportions of its
 * sites.
 */
#pragma once

#include "user/collect/class_lookup.h"

struct allocation {
	struct class_key key; /* with the site as its kind */
	int64_t bytes;
};

struct loop_site;

/* Start it zeroed. */
struct alloc_loops {
	struct loop_site *sites;
};

/* Consecutive allocations of one thread. */
void alloc_loops_take(struct alloc_loops *loops, const struct allocation *run, size_t count);

/* Halves the weight of the runs so far: exponential decay. */
void alloc_loops_age(struct alloc_loops *loops);

/* Redistributes the weights among each loop's sites. */
void alloc_loops_correct(struct alloc_loops *loops, struct class_sum **weights);
void alloc_loops_free(struct alloc_loops *loops);
