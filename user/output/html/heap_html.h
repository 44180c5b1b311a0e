/* SPDX-License-Identifier: MIT */
/* A heap snapshot as a page: its holders, its dominator tree and its classes. */
#pragma once

#include "user/output/heap_text.h"

void heap_html_print(FILE *out, const struct heap_report *report);
