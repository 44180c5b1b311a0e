/* SPDX-License-Identifier: MIT */
/* An age table for Parallel, which keeps none: the ages are in the survivors' headers. */
#pragma once

#include "user/heap/walk.h"

/* Of one core. */
#define SURVIVORS_BUDGET_PERCENT 1

/* NULL where there is nothing to sample. free() it. */
struct walker *survivor_ages_open(const struct jvm *jvm);

/*
 * Reads the survivor space as the JVM's `collections`-th collection left it: all of it if the
 * budget allows, or else evenly spread windows. Unknown if another collection has begun meanwhile.
 */
struct age_table survivor_ages_sample(struct walker *walker, int64_t collections);
