/* SPDX-License-Identifier: MIT */
/* What `tune` expects of other flags, as text and as JSON fields. */
#pragma once

#include "model/tune/search.h"
#include "user/output/explain.h"
#include "user/output/table.h"

enum what_if_role {
	WHAT_IF_OBSERVED,
	WHAT_IF_SMALLEST,
	WHAT_IF_RECOMMENDED,
	WHAT_IF_REQUESTED,
};

struct what_if_row {
	enum what_if_role role;
	struct what_if what_if;
	int64_t container; /* the memory limit that it needs */
	int64_t allocated;
	struct sentence flags;
	struct sentence removed; /* the run's flags that conflict with `flags` */
	struct sentence reason;
	struct sentence doubts;
};

extern const struct field what_if_fields[];

struct what_if_row what_if_row_observed(const struct tuner *tuner);
struct what_if_row what_if_row_requested(const struct tuner *tuner, const struct what_if *what_if,
					 const char *flags);
struct what_if_row what_if_row_proposed(const struct tuner *tuner, const struct proposal *proposal,
					enum what_if_role role);

/* The observed one first, and the main answer last. */
void what_if_rows_print(const struct page *page, const struct what_if_row *shown, int count);

/* To append to advice: flags that meet `needs` and what they gain, or nothing. */
struct sentence what_if_advice(const struct workload *workload, struct needs needs);
