/* SPDX-License-Identifier: MIT */
/* Writes a CPU or allocation profile in the chosen form: text, JSON, folded stacks or HTML. */
#pragma once

#include "model/analysis/analysis.h"
#include "user/output/profile_text.h"

struct profile_output {
	struct page page;
	enum profile_form form;
	size_t most_rows;
	bool takes_other_lines; /* text and JSON do; folded stacks and HTML hold only the profile */
};

/* `path` is that of `out`, or NULL. */
struct profile_output profile_output_for(FILE *out, const char *path, bool json, bool folded,
					 bool all);

/* The line that names the JVM, if the form takes one. */
void profile_output_heading(const struct profile_output *output, const struct observation *jvm,
			    const struct analysis *analysis);
void profile_output_print(const struct profile_output *output, const struct call_tree *tree,
			  enum profile profile, const struct jvm_identity *jvm,
			  const struct observation *end);
