/* SPDX-License-Identifier: MIT */
/* A dump starts with every symbol of the JVM. This reads them again, for the few that are used. */
#pragma once

#include "user/hprof/id_map.h"
#include "user/hprof/records.h"

/* Start it zeroed. */
struct hprof_symbols {
	struct hprof_position first;
	uint64_t last_offset;
	struct id_map wanted; /* to a place in `texts`, plus one */
	ARRAY(char) texts;
	bool has_news;
};

/* Notes where a UTF8 record is. */
void hprof_symbols_note(struct hprof_symbols *symbols, const struct hprof_record *record);
void hprof_symbols_want(struct hprof_symbols *symbols, struct hprof_records *records, uint64_t id);
/* Reads those that are wanted. It moves the place in `records`. */
void hprof_symbols_load(struct hprof_symbols *symbols, struct hprof_records *records);
/* Cut to the length of a class's name, and valid until the next load. */
const char *hprof_symbols_text(struct hprof_symbols *symbols, uint64_t id, const char *otherwise);
void hprof_symbols_free(struct hprof_symbols *symbols);
