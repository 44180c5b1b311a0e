/* SPDX-License-Identifier: MIT */
/* The list of a host's JVMs. */
#pragma once

#include "model/events/jvm_summary.h"
#include "user/output/table.h"

extern const struct field overview_fields[];

void overviews_print(const struct page *page, bool json, const struct overview *rows, size_t count);
