/* SPDX-License-Identifier: MIT */
/* The upper part of top's screen: one JVM's CPU, memory, spaces and collections. */
#pragma once

#include "model/analysis/top_state.h"
#include "user/output/table.h"

void dashboard_draw(const struct page *page, const struct top_state *top, int collections);
