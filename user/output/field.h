/* SPDX-License-Identifier: MIT */
/* One table of fields describes a record for every output: its JSON keys and its text columns. */
#pragma once

#include <stddef.h>

#include "model/events/observation.h"
#include "user/util/units.h"

enum unit {
	/* Held as int64_t */
	UNIT_COUNT,
	UNIT_ID,
	UNIT_BYTES,
	UNIT_GROWTH, /* bytes, which may be negative */
	UNIT_NS,
	UNIT_TIME,
	UNIT_MAYBE, /* 1, 0 or UNKNOWN */
	/* Held as something else */
	UNIT_REAL,
	UNIT_PERCENT,
	UNIT_BOOL,
	UNIT_TEXT,  /* an untrusted array of char; empty is unknown */
	UNIT_WORDS, /* an array of trusted strings, which ends with NULL */
	UNIT_PATH,  /* a holder's; empty is unknown */
	UNIT_AGES,
	UNIT_OBJECT,
	/* Of a struct trace */
	UNIT_METHODS,
	UNIT_LINES,
	UNIT_NATIVES,
	/* Made by the field's `get` */
	UNIT_CHANGE, /* bytes before and after */
	UNIT_WORD,   /* a trusted string; NULL is unknown */
	UNIT_LABEL,  /* a trusted label; empty is unknown */
	/* Made by the field's `explain`, for JSON only */
	UNIT_SENTENCE,
};

struct value {
	union {
		struct {
			int64_t number;
			int64_t after;
			double real;
			const void *pointer;
		};
		struct label label;
	};
};

struct sentence {
	char text[512]; /* empty when there is nothing to say */
};

/* A record may be spread over two structures. */
struct row {
	const void *parts[2];
};

/* The width of a last column, which takes the rest of the line. */
#define REST (-1)

/* A table ends with a field that has neither key nor title. */
struct field {
	const char *key; /* NULL: not in JSON; "": an object whose members join its parent's */
	enum unit unit;
	int part;
	size_t offset;
	struct value (*get)(const void *at, struct row row); /* NULL: read it at the offset */
	const struct field *members;
	const char *title; /* NULL: not a column */
	int width;	   /* negative: aligned to the left */
	const char *help;
	int stretch;   /* its width on a wide page */
	bool optional; /* left out of a narrow page */
	struct sentence (*explain)(struct row row);
};

static inline bool field_exists(const struct field *field)
{
	return field->key || field->title;
}

struct value field_value(const struct field *field, struct row row);

/* A dash for text, lists and objects. */
struct label field_label(const struct field *field, struct value value);
