/* SPDX-License-Identifier: MIT */
/* The closing summary of a JVM's collections, as text. */
#pragma once

#include "model/analysis/analysis.h"
#include "user/output/table.h"

void summary_print(const struct page *page, const struct analysis *analysis);

/* The same without its heading. */
void summary_notes(const struct page *page, const struct analysis *analysis);

/* How well the rules and the forecast matched the JVM. */
void summary_print_scores(const struct page *page, const struct analysis *analysis);
