/* SPDX-License-Identifier: MIT */
/* The ranges of old gen, and the collections that filled them. */
#pragma once

#include "model/analysis/promoted_holders.h"
#include "model/graph/graph.h"
#include "user/heap/walk.h"

#define SPAN_NOT_FREED INT64_MAX
/* What was promoted before so many steps is in no cohort. */
#define FOLLOWED_STEPS 4096

/* A range that was filled at once. On G1 it lies within one region. */
struct old_span {
	struct address_range range;
	enum tenure tenure; /* TENURE_UNWATCHED, TENURE_EARLIER or TENURE_MOVED */
	int64_t filled;	    /* an epoch */
	int64_t freed;
};

/* The collections between two polls, usually one, if old gained by them. */
struct old_step {
	int64_t from; /* epochs */
	int64_t to;
	int64_t promoted;
	int64_t collections;
	bool is_moving;
	bool voids_past; /* the spans of earlier steps may no longer hold what those promoted */
	int64_t from_ns; /* times in those epochs, on the monotonic clock */
	int64_t to_ns;
};

/* Start it zeroed. */
struct old_past {
	ARRAY(struct old_span) spans; /* by address, with those that were freed */
	ARRAY(struct old_step) steps; /* the earliest first */
};

static inline void old_past_free(struct old_past *past)
{
	free(past->spans.items);
	free(past->steps.items);
}

/* For rising addresses: moves `at` on, and returns whether that span holds it in that epoch. */
static inline bool old_past_seek(const struct old_past *past, size_t *at, int64_t epoch,
				 uint64_t address)
{
	for (; *at < past->spans.count; ++*at) {
		const struct old_span *span = &past->spans.items[*at];

		if (span->freed > epoch && span->range.end > address)
			return span->range.start <= address;
	}
	return false;
}
