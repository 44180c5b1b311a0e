/* SPDX-License-Identifier: MIT */
/* Where a JVM's resident memory is, as JSON. */
#pragma once

#include "user/output/memory_text.h"

/* Of a struct memory_parts. */
extern const struct field memory_fields[];

/* The two halves, as in memory_text.h. */
void memory_json_print_parts(FILE *out, const struct memory_report *report);
void memory_json_print_causes(FILE *out, const struct memory_report *report);
