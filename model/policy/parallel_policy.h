/* SPDX-License-Identifier: MIT */
/*
 * Parallel's adaptive sizing: eden, the survivor spaces, the tenuring threshold and old, from the
 * cost of collections. The caller has the clock, and moves the bytes.
 */
#pragma once

#include "model/policy/parallel_young.h"

/* Of young collections, or of full ones. */
struct collection_costs {
	struct average cost; /* the pause's share of the time since the last one ended */
	struct average interval_ns;
	double end_ns;
	int64_t supplement; /* percent, which speeds up the first steps of growth */
};

struct parallel_policy {
	const struct sizing *sizing;
	struct parallel_young young;
	int64_t old_capacity;
	int64_t threshold;

	struct young_sizes wanted;
	int64_t wanted_old_free;
	struct collection_costs minor;
	struct collection_costs major;
	struct average survived;
	struct average old_live;
};

/* A collection that has just ended. Sizes are the bytes in use afterwards. */
struct parallel_collection {
	double end_ns;
	double pause_ns;
	bool is_requested; /* by the program or for metaspace, which says nothing of the sizes */
	int64_t from;
	/* A young one */
	bool has_failed;
	bool has_overflowed; /* no buffer could be had in the survivor space */
	int64_t promoted;
	/* A full one */
	int64_t eden;
	int64_t old;
	int64_t padded_promotion;
};

struct parallel_policy parallel_policy_start(const struct sizing *sizing);

/* Without UseAdaptiveSizePolicy, these only make the survivor spaces trade places. */
void parallel_after_young(struct parallel_policy *policy, const struct parallel_collection *gc);
void parallel_after_full(struct parallel_policy *policy, const struct parallel_collection *gc);

/* Old grows on demand, during a young collection or for an allocation. */
void parallel_expand_old(struct parallel_policy *policy, int64_t used);
