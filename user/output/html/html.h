/* SPDX-License-Identifier: MIT */
/* Writes HTML: escaped text, tables of fields, and a self-contained page around them. */
#pragma once

#include <stdio.h>

#include "user/output/table.h"

void html_text(FILE *out, const char *text);

/* <tag>text</tag>, where `tag` may go on with attributes. Nothing for an empty text. */
void html_element(FILE *out, const char *tag, const char *text);

void html_table_begin(FILE *out, const struct field *fields);
void html_table_row(FILE *out, enum tone tone, const struct field *fields, struct row row);
void html_table_end(FILE *out);

/* A page whose notes become the terms and descriptions of a list. */
struct page html_notes(FILE *out);

void html_begin(FILE *out, const char *title);
void html_end(FILE *out);

/* Whether a file's name asks for HTML. */
bool html_is_wanted(const char *path);
