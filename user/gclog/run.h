/* SPDX-License-Identifier: MIT */
/* One run of a JVM in a log: what is known of it, and the order in which that is sent. */
#pragma once

#include "user/gclog/record.h"

struct run {
	struct sink sink;
	bool recognized; /* some line could only be from a GC log; outlives the run */
	bool begun;
	bool announced;
	bool has_header;
	bool rotated; /* the header that comes next is a repeat */
	struct jvm_facts jvm;
	int64_t likely_jdk;
	struct layout layout;
	struct record last;   /* young, mixed or full */
	struct stamp stopped; /* the start of the last pause */
	struct stamp latest;
	int64_t origin_ns;  /* the date from which uptime counts, in a log that prints none */
	struct stamp cycle; /* the start of the concurrent cycle */
	bool in_cycle;
	int64_t lost;
	int64_t paused_ns;  /* since the last safepoint's line */
	char operation[48]; /* of the safepoint in progress */
};

void run_init(struct run *run, struct sink sink);
/* Notes a line that only a JVM writes. */
void run_begin(struct run *run);
/* Notes the wording of a release, for a log that does not name its own. */
void run_suspect_jdk(struct run *run, int64_t jdk);
/* Completes a collection and sends it. */
void run_collection(struct run *run, struct record *record);
void run_begin_cycle(struct run *run, struct stamp stamp);
void run_end_cycle(struct run *run, struct record *record);
void run_safepoint(struct run *run, struct stamp end, int64_t reach_ns, int64_t stopped_ns);
void run_stall(struct run *run, struct stamp end, int64_t stalled_ns);
void run_lose(struct run *run, int64_t collections);
/* Sends the end, if there was a run, and is ready for the next. */
void run_end(struct run *run);
