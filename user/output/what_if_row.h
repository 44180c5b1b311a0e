/* SPDX-License-Identifier: MIT */
/* What `tune` expects of a set of flags, in words and as JSON fields. */
#pragma once

#include "model/tune/container.h"
#include "model/tune/live_trend.h"
#include "model/tune/smallest_heap.h"
#include "user/output/explain.h"

enum what_if_role {
	WHAT_IF_OBSERVED,
	WHAT_IF_SMALLEST,
	WHAT_IF_RECOMMENDED,
	WHAT_IF_REQUESTED,
};

/* What the rows of one run are made from. */
struct what_if_basis {
	const struct tuner *tuner;
	struct live_verdict live;
	enum goal goal;
	int64_t limit;		 /* that was asked for, or UNKNOWN */
	struct ram_flags shares; /* the same */
};

struct what_if_row {
	enum what_if_role role;
	struct what_if what_if;
	int64_t allocated;
	int64_t live; /* the most that was measured */
	enum live_state live_state;
	double gain_percent;
	struct sentence flags;
	struct sentence removed; /* the run's flags that conflict with `flags` */
	struct sentence reason;
	struct sentence doubts;

	int64_t needed_limit;
	struct container_plan plan;
	struct sentence container_flags; /* `flags`, with the heap as a share of the plan's limit */
	bool leads_with_shares; /* as the run did, and under its limit or the one asked for */
	struct sentence container;

	/* Only of the observed run */
	struct sentence no_smallest;
	enum collector other_collector;
	struct sentence other_collector_flags;
	struct sentence collector_advice;
};

extern const struct field what_if_fields[];

struct what_if_row what_if_row_observed(const struct what_if_basis *basis);

/* The same, with what a search says of the run itself. */
struct what_if_row what_if_row_searched(const struct what_if_basis *basis, bool has_smallest);

struct what_if_row what_if_row_requested(const struct what_if_basis *basis,
					 const struct proposal *asked, const char *flags);
struct what_if_row what_if_row_recommended(const struct what_if_basis *basis,
					   const struct proposal *proposal);
struct what_if_row what_if_row_smallest(const struct what_if_basis *basis,
					const struct smallest_heap *smallest);

struct sentence what_if_flags(struct settings settings);
