/* SPDX-License-Identifier: MIT */
/* Parses the format of JDK 8 and before: nested brackets, which may span lines and interleave. */
#pragma once

#include "user/gclog/parse_details.h"

#define LEGACY_MAX_DEPTH 8

enum section {
	SECTION_MULTILINE, /* ignored; may span lines */
	SECTION_OTHER,	   /* ignored; may be an application's, so it ends with its line */
	SECTION_RECORD,
	SECTION_SCAVENGE, /* a whole record, inside CMS's remark */
	SECTION_YOUNG,
	SECTION_OLD,
	SECTION_METASPACE,
	SECTION_MARK,
	SECTIONS
};

struct legacy {
	struct gc_record record;
	enum section sections[LEGACY_MAX_DEPTH];
	int depth;
	bool closed;	    /* the record waits for lines that follow its last bracket */
	bool in_heap_at_gc; /* inside the braces of -XX:+PrintHeapAtGC */
	bool has_young, has_old;
	struct stamp stamp; /* the last that was read in this line */
	int64_t young_ns;
	int64_t scavenge_ns;
};

void legacy_init(struct legacy *legacy);
/* Whether a record begins anywhere in the line. */
bool legacy_has_record(const char *line);
void legacy_take(struct legacy *legacy, struct run *run, const char *line);
/* Sends a record that is complete, and counts one that is cut off as lost. */
void legacy_flush(struct legacy *legacy, struct run *run);
