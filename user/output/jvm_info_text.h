/* SPDX-License-Identifier: MIT */
/* How a JVM is set up, as text or JSON. */
#pragma once

#include "model/events/jvm_info.h"
#include "user/output/table.h"

void dossier_print(const struct page *page, const struct dossier *dossier, bool with_defaults);
void dossier_json(FILE *out, const struct dossier *dossier);

extern const struct field setting_fields[];
