/* SPDX-License-Identifier: MIT */
/* A tree of calls, of CPU samples or of allocation, in each of its forms. */
#pragma once

#include "model/analysis/call_tree.h"
#include "user/output/table.h"

enum profile_form {
	FORM_TEXT,
	FORM_JSON,
	FORM_FOLDED,
	FORM_PAGE,
};

/* An empty tree that keeps apart only what the form shows. */
void profile_prepare(struct call_tree *tree, enum profile_form form, enum profile profile);

void profile_print(const struct page *page, const struct call_tree *tree, enum profile_form form,
		   enum profile profile, const struct observation *end, size_t most_rows);

/* A flame graph as a section of a page. Nothing for an empty tree. */
void profile_section(FILE *out, const struct call_tree *tree, enum profile profile);

/* A sentence to stand for the section of an empty tree. Empty for any other. */
const char *profile_absence(const struct call_tree *tree, enum profile profile);
