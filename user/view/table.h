/* SPDX-License-Identifier: MIT */
/* Text for people: the columns of a table of fields, and notes between its rows. */
#pragma once

#include <stdio.h>

#include "user/view/field.h"

#define PAGE_COLUMNS 100
#define LINE_BYTES 1024

enum tone {
	TONE_PLAIN,
	TONE_QUIET,
	TONE_HEADING,
	TONE_WARNING,
	TONE_ALARM,
};

struct page {
	FILE *out;
	bool is_terminal;
	bool colour;
};

struct page page_for(FILE *out);

/* These fill a line, without its end. */
void table_heading(char line[LINE_BYTES], const struct field *fields);
void table_cells(char line[LINE_BYTES], const struct field *fields, struct row row);

/* The line must be inert already. */
void page_line(const struct page *page, enum tone tone, const char *line);

/* A label, then text that is made inert and wrapped beside it. */
void page_note(const struct page *page, enum tone tone, const char *label, const char *format, ...)
	__attribute__((format(printf, 4, 5)));
