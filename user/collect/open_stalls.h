/* SPDX-License-Identifier: MIT */
/* The stalls that have begun and not ended, by thread. Shenandoah does not time them itself. */
#pragma once

#include "model/events/collection.h"

#define MOST_OPEN_STALLS 32768

/* Start it zeroed. It holds no memory while it is empty. */
struct open_stalls {
	struct open_stall *by_tid;
};

/* Call open_stalls_end() for the thread first. False if there is no room. */
bool open_stalls_begin(struct open_stalls *stalls, int64_t tid, int64_t now_ns);

/* Returns when the thread's stall began, or UNKNOWN if it has none. */
int64_t open_stalls_end(struct open_stalls *stalls, int64_t tid);

/* The thread of the oldest, or UNKNOWN. */
int64_t open_stalls_first(const struct open_stalls *stalls);
