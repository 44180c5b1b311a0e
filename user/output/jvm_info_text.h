/* SPDX-License-Identifier: MIT */
/* How a JVM is set up, as text or JSON. */
#pragma once

#include "model/events/jvm_info.h"
#include "user/output/table.h"

void jvm_info_print(const struct page *page, const struct jvm_info *info, bool with_defaults);
void jvm_info_json(FILE *out, const struct jvm_info *info);

extern const struct field setting_fields[];
