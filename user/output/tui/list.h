/* SPDX-License-Identifier: MIT */
/* Rows of a table that a person sorts, filters and scrolls through. */
#pragma once

#include "model/array.h"
#include "user/output/table.h"

struct list {
	const struct field *fields;
	const struct field *sort; /* NULL: unsorted */
	bool reversed;
	char filter[64];
	size_t chosen;	     /* counted among the rows that are shown */
	size_t first;	     /* on the screen */
	ARRAY(const void *); /* the rows, filtered and sorted by list_arrange() */
};

/* Sorted by the column of that title. free() its items at the end. */
void list_init(struct list *list, const struct field *fields, const char *sort);

/* Sorts by the column with this title, if there is one. */
void list_sort_by(struct list *list, const char *title);

/* Sorts by the next column to the right (1) or left (-1). */
void list_sort_step(struct list *list, int step);

/* The items must stay where they are until the next call. */
void list_arrange(struct list *list, const void *items, size_t count, size_t size);

/* The heading and the rows, in at most `height` lines; with 0, all of them and no cursor. */
void list_draw(struct list *list, const struct page *page, int height);

/* NULL if there are no rows. */
const void *list_chosen(const struct list *list);
