/* SPDX-License-Identifier: MIT */
/* `tune`'s answer as text. */
#pragma once

#include "user/output/table.h"
#include "user/output/what_if_row.h"

/* The observed one first, then any smallest heap, and the main answer last. */
void what_if_rows_print(const struct page *page, const struct what_if_row *rows, int count);
