/* SPDX-License-Identifier: MIT */
/* The dashboard's lines on resident memory: its parts, its limit, and direct buffers. */
#pragma once

#include "model/events/observation.h"
#include "user/output/table.h"

/* `memory` is NULL for a recording that has no parts. */
void resident_lines_draw(const struct page *page, const struct sample *sample,
			 const struct memory_parts *memory);
