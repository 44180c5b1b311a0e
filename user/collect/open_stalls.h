/* SPDX-License-Identifier: MIT */
/* Turns the probes' events into stalls. ZGC times its own; Shenandoah's are paired by thread. */
#pragma once

#include "bpf/gc_probes.h"
#include "model/events/collection.h"

#define MOST_OPEN_STALLS 32768

/* Start it zeroed. It holds no memory while it is empty. */
struct open_stalls {
	struct open_stall *by_tid;
};

/* Takes any event of a stall. Returns whether `stall` is one to report. */
bool open_stalls_take(struct open_stalls *stalls, const struct jgc_event *event,
		      struct stall *stall);

/* Removes the oldest, whose end will not be seen, so it has no length. False if there is none. */
bool open_stalls_abandon(struct open_stalls *stalls, struct stall *stall);
