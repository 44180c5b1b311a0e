/* SPDX-License-Identifier: MIT */
/* A heap snapshot as text. */
#pragma once

#include "model/analysis/heap_summary.h"
#include "user/output/table.h"

struct heap_view {
	const struct jvm_identity *jvm;
	const struct heap_summary *summary;
	const struct heap_summary *earlier; /* that its growth is counted from; or NULL */
	const char *class;		    /* whose holders were asked for; or NULL */
	bool all;
};

/* Between the two snapshots; UNKNOWN with one. */
int64_t heap_view_interval_ns(const struct heap_view *view);
int64_t heap_view_growth(const struct heap_view *view);

bool heap_view_shows(const struct heap_view *view, const struct holder *holder);

extern const struct field heap_class_fields[];

struct holder_text {
	char text[2 * PATH_BYTES];
};

/* static shop.Cache.byId -> HashMap.table */
struct holder_text heap_text_path(const char *path);

/* The parts of the text, which a page shares. */
void heap_text_totals(const struct page *page, const struct heap_view *view);
struct sentence heap_text_holders_heading(const struct heap_view *view);
void heap_text_holders(const struct page *page, const struct heap_view *view);
const struct field *heap_text_class_columns(const struct heap_view *view);
/* Words the classes after the first `shown`. */
struct sentence heap_text_other_classes(const struct heap_view *view, size_t shown);

void heap_text_print(const struct page *page, const struct heap_view *view);
