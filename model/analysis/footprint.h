/* SPDX-License-Identifier: MIT */
/* Which heap fits which memory limit, given the resident bytes outside the heap. */
#pragma once

#include "model/number.h"

/* The limit that this heap needs, with a margin. UNKNOWN if `outside` is. */
int64_t footprint_limit_for(int64_t heap, int64_t outside);

/* The largest heap that needs no more than `limit`: 0 if there is none, or UNKNOWN. */
int64_t footprint_heap_for(int64_t limit, int64_t outside);
