/* SPDX-License-Identifier: MIT */
/* Allocation and promotion by class, as tables and as JSON. */
#pragma once

#include "model/analysis/class_totals.h"
#include "user/output/explain.h"
#include "user/output/table.h"

#define KINDS_SPECIAL_ALLOC                                                                        \
	(1U << SHARE_STRAIGHT_TO_OLD | 1U << SHARE_HUMONGOUS | 1U << SHARE_FORCED_GC)

extern const struct field class_share_fields[];
extern const struct field thread_share_fields[];
extern const struct field thread_cpu_fields[];
extern const struct field special_alloc_fields[];
extern const struct field promoted_fields[];

/* How the totals were measured, and what they leave out. */
struct sentence class_tables_explain_allocation(const struct class_totals *classes);
struct sentence class_tables_explain_promotion(const struct class_totals *classes,
					       const struct jvm_identity *jvm);

struct class_tables_view {
	struct page page;
	bool json;
	size_t most_rows; /* of a table; JSON has them all */
};

/* `kinds` has a bit for each of SHARE_CLASS and SHARE_THREAD that is wanted. */
void class_tables_print_allocation(const struct class_tables_view *view,
				   const struct class_totals *classes,
				   const struct observation *end, unsigned int kinds);
void class_tables_print_promotion(const struct class_tables_view *view,
				  const struct class_totals *classes, const struct observation *end,
				  const struct jvm_identity *jvm);

/* One collection's, when `classes` has just taken its reading. */
void class_tables_print_reading(const struct class_tables_view *view,
				const struct class_totals *classes,
				const struct observation *reading, int64_t seq);

/* The end of any such table: the rows that were left out, and then its fields or its sentence. */
void class_tables_print_rest(const struct class_tables_view *view, int64_t rows, int64_t bytes);
void class_tables_print_summary(const struct class_tables_view *view, const struct observation *end,
				const struct field *fields, struct row row,
				struct sentence sentence);
