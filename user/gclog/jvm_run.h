/* SPDX-License-Identifier: MIT */
/* One run of a JVM in a log: gathers what the parsers find, and sends it as observations. */
#pragma once

#include "user/gclog/gc_record.h"

struct run {
	/* These outlive the run. */
	struct sink sink;
	bool recognized; /* some line could only be from a GC log */
	bool has_collections;
	const char *sender; /* as the prefix of its lines names it, or empty */
	struct stamp line;  /* this line's time, if known other than from its decorators */

	bool begun;
	bool announced; /* the JVM's observation has been sent */
	bool has_header;
	bool rotated; /* the header that comes next is a repeat */
	struct jvm_identity jvm;
	int64_t likely_jdk;
	struct log_layout layout;
	struct gc_record last;	 /* young, mixed or full */
	struct stamp last_pause; /* the start of the last pause */
	struct stamp latest;
	int64_t origin_ns;  /* the date from which uptime counts, in a log that prints none */
	struct stamp cycle; /* the start of the concurrent cycle */
	bool in_cycle;
	int64_t lost;
	char lost_why[80];
	int64_t paused_ns;  /* since the last safepoint's line */
	char operation[48]; /* of the safepoint in progress */
	/* The first observations are held until later lines show which events are logged. */
	bool released;
	bool logs_safepoints;
	bool shows_failures;
	size_t held_count;
	struct observation held[8];
};

/* Resets all but the fields that outlive a run. */
void run_init(struct run *run);
/* Notes a line that only a JVM writes. */
void run_begin(struct run *run);
/* Notes wording that first appeared in this release, for a log with no version line. */
void run_hint_jdk(struct run *run, int64_t jdk);
/* Fills in what a stamp lacks from `line`. */
struct stamp run_dated(const struct run *run, struct stamp stamp);
/* Sends the held observations. For a pipe, whose next line may not come soon. */
void run_release(struct run *run);
/* Completes a collection and sends it. */
void run_collection(struct run *run, struct gc_record *record);
void run_begin_cycle(struct run *run, struct stamp stamp);
void run_end_cycle(struct run *run, struct gc_record *record);
void run_safepoint(struct run *run, struct stamp end, int64_t reach_ns, int64_t stopped_ns);
void run_stall(struct run *run, struct stamp end, const struct stall *stall);
void run_lose(struct run *run, int64_t collections);
/* Sends the end, if there was a run, and is ready for the next. */
void run_end(struct run *run);
