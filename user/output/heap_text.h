/* SPDX-License-Identifier: MIT */
/* A heap snapshot as text. */
#pragma once

#include "model/analysis/heap_summary.h"
#include "user/output/table.h"

struct heap_report {
	const struct jvm_identity *jvm;
	const struct heap_summary *summary;
	const struct heap_summary *earlier; /* that its growth is counted from; or NULL */
	const char *class;		    /* whose holders were asked for; or NULL */
	bool all;
};

/* Between the two snapshots; UNKNOWN with one. */
int64_t heap_report_interval_ns(const struct heap_report *report);
int64_t heap_report_growth(const struct heap_report *report);

bool heap_report_shows(const struct heap_report *report, const struct holder *holder);

extern const struct field heap_class_fields[];

struct holder_text {
	char text[2 * PATH_BYTES];
};

/* static shop.Cache.byId -> HashMap.table */
struct holder_text heap_text_path(const char *path);

/* The parts of the text, which a page shares. */
void heap_text_totals(const struct page *page, const struct heap_report *report);
struct sentence heap_text_holders_heading(const struct heap_report *report);
void heap_text_holders(const struct page *page, const struct heap_report *report);
const struct field *heap_text_class_columns(const struct heap_report *report);
/* Words the classes after the first `shown`. */
struct sentence heap_text_other_classes(const struct heap_report *report, size_t shown);

void heap_text_print(const struct page *page, const struct heap_report *report);
