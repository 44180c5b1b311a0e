/* SPDX-License-Identifier: MIT */
/* Where a JVM's resident memory is, as a page with a flame graph of its growth. */
#pragma once

#include "user/output/memory_text.h"

void memory_html_print(FILE *out, const struct memory_report *report);
