/* SPDX-License-Identifier: MIT */
/*
 * The recent samples of each thread pool, used for a thread that has none of its own. A pool is the
 * threads whose names differ only in their digits.
 */
#pragma once

#include "user/collect/class_lookup.h"

struct pool;

void thread_pools_add(struct pool **pools, const char *thread, const struct class_sum *samples,
		      int64_t now_ns);

/* NULL if there are none. */
const struct class_sum *thread_pools_samples(struct pool *pools, const char *thread);
void thread_pools_free(struct pool **pools);
