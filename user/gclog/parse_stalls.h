/* SPDX-License-Identifier: MIT */
/* What a unified log says of threads that waited for memory: stalls, and Shenandoah's pacing. */
#pragma once

#include "user/gclog/decorators.h"
#include "user/gclog/jvm_run.h"

struct log_stalls {
	bool has_collector_id;
	int64_t collector_id; /* decorators_id() of a line of the collector's own */
	/* Shenandoah logs only the start of a stall, and only for the first thread that waits. */
	bool is_open;
	struct stamp began;
	int64_t tid;
};

void log_stalls_init(struct log_stalls *stalls);

/* Takes any line with a GC id. */
void log_stalls_note_collector(struct log_stalls *stalls, const struct run *run,
			       struct decorated line);

/* These two return false for a line of another kind. */
bool log_stalls_take(struct log_stalls *stalls, struct run *run, struct decorated line);
bool log_stalls_take_pacing(struct collection *cycle, struct run *run, const char *message);

/* Sends Shenandoah's open stall, which ends with a degenerated or a full collection. */
void log_stalls_end(struct log_stalls *stalls, struct run *run, struct stamp end);
