/* SPDX-License-Identifier: MIT */
/* The style of JDK 8 and before: nested brackets, which may span lines and be interrupted. */
#pragma once

#include "user/gclog/details.h"

#define CLASSIC_MAX_DEPTH 8

enum section {
	SECTION_LINES, /* tells us nothing, and goes on over several */
	SECTION_OTHER,
	SECTION_RECORD,
	SECTION_SCAVENGE, /* a whole record, inside CMS's remark */
	SECTION_YOUNG,
	SECTION_OLD,
	SECTION_METASPACE,
	SECTION_MARK,
};

struct classic {
	struct gc_record record;
	struct details details;
	enum section sections[CLASSIC_MAX_DEPTH];
	int depth;
	bool closed;  /* the record waits for lines that follow its last bracket */
	bool in_dump; /* inside the braces of -XX:+PrintHeapAtGC */
	bool has_young, has_old;
	struct stamp stamp; /* the last that was read in this line */
	int64_t young_ns;
	int64_t scavenge_ns;
};

void classic_init(struct classic *classic);
/* Whether a record begins anywhere in the line. */
bool classic_has_record(const char *line);
void classic_take(struct classic *classic, struct run *run, const char *line);
/* Sends what waits, and counts what is cut off as lost. */
void classic_flush(struct classic *classic, struct run *run);
