/* SPDX-License-Identifier: MIT */
/*
 * The text of a few Strings, such as threads' names. Which ones is known only at a dump's end, so
 * the parts of the file that may hold them are read again.
 */
#pragma once

#include "user/hprof/catalog.h"

/* A run of records, and the range of their objects' addresses. */
struct object_span {
	struct hprof_position first;
	uint64_t last_offset;
	uint64_t lowest;
	uint64_t highest;
};

struct wanted_string {
	uint64_t string;
	uint64_t array;
	char *to;
	size_t size;
};

/* Start it zeroed, and set the catalog. */
struct hprof_strings {
	struct hprof_catalog *catalog;
	ARRAY(struct object_span) spans;
	ARRAY(struct wanted_string) wanted;
};

/* Notes where an object's record is. */
void hprof_strings_note(struct hprof_strings *strings, const struct hprof_record *record);

/* These need a finished graph. `to` is empty unless the object is a String or a char[]. */
void hprof_strings_want(struct hprof_strings *strings, uint64_t address, char *to, size_t size);
void hprof_strings_want_field(struct hprof_strings *strings, uint64_t holder, const char *field,
			      char *to, size_t size);
void hprof_strings_load(struct hprof_strings *strings);
void hprof_strings_free(struct hprof_strings *strings);
