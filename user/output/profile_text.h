/* SPDX-License-Identifier: MIT */
/* A CPU or allocation profile as text, JSON or folded stacks. */
#pragma once

#include "model/analysis/call_tree.h"
#include "user/output/table.h"

enum profile_form {
	FORM_TEXT,
	FORM_JSON,
	FORM_FOLDED,
	FORM_PAGE,
};

struct profile_words {
	const char *heading;
	const char *unit;
	const char *none;
};

/* In samples or bytes. */
struct profile_summary {
	const struct profile_words *words;
	enum profile profile;
	int64_t all;
	int64_t truncated;
	int64_t estimated;
	int64_t lost;
	int64_t merged_below;
	char text[512]; /* all of that in sentences */
};

struct profile_summary profile_summarize(const struct call_tree *tree, enum profile profile);

/* Empties the tree, and has it merge the threads or lines that the form does not show. */
void profile_prepare(struct call_tree *tree, enum profile_form form, enum profile profile);

void profile_print(const struct page *page, const struct call_tree *tree, enum profile_form form,
		   enum profile profile, const struct observation *end, size_t most_rows);
