/* SPDX-License-Identifier: MIT */
/* What each holder gained between two snapshots. */
#pragma once

#include "model/analysis/heap_summary.h"

/* Sets `growth` of the later one's holders, and orders them by it. */
void heap_growth_rank(struct heap_summary *later, const struct heap_summary *earlier);
