/* SPDX-License-Identifier: MIT */
/* A heap snapshot as JSON. */
#pragma once

#include "user/output/heap_text.h"

void heap_json_print(FILE *out, const struct heap_report *report);
