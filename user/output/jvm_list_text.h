/* SPDX-License-Identifier: MIT */
/* The list of a host's JVMs. */
#pragma once

#include "model/events/jvm_summary.h"
#include "user/output/table.h"

extern const struct field jvm_summary_fields[];

void jvm_list_print(const struct page *page, bool json, const struct jvm_summary *rows,
		    size_t count);
