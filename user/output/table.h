/* SPDX-License-Identifier: MIT */
/* Text for people: the columns of a table of fields, and notes between its rows. */
#pragma once

#include <stdio.h>

#include "user/output/field.h"

#define PAGE_COLUMNS 100
#define LINE_BYTES 2048

enum tone {
	TONE_PLAIN,
	TONE_QUIET,
	TONE_HEADING,
	TONE_WARNING,
	TONE_ALARM,
	TONE_COLUMNS, /* a table's heading */
	TONE_CHOSEN,
	TONES,
};

struct page {
	FILE *out;
	bool is_terminal;
	bool colour;
	int columns;	   /* 0: PAGE_COLUMNS for notes, and no limit for tables */
	int label_columns; /* of notes; 0: as wide as a time */
	/* Takes the lines instead of `out`. */
	void (*draw)(void *canvas, enum tone tone, const char *line);
	/* Takes the notes, before text_inert() and wrapping. */
	void (*note)(void *canvas, enum tone tone, const char *label, const char *text);
	void *canvas;
};

struct page page_for(FILE *out);
int page_columns(const struct page *page);
bool colour_is_wanted(void);

void table_heading(const struct page *page, const struct field *fields);
void table_row(const struct page *page, enum tone tone, const struct field *fields, struct row row);

/* The line must have been through text_inert(), if any of it is untrusted. */
void page_line(const struct page *page, enum tone tone, const char *line);

/* A label, and beside it untrusted text, wrapped. An empty text prints nothing. */
void page_note(const struct page *page, enum tone tone, const char *label, const char *format, ...)
	__attribute__((format(printf, 4, 5)));
