/* SPDX-License-Identifier: MIT */
/* Which fields each record of a recording has. docs/format.md describes the format. */
#pragma once

#include <stddef.h>

#include "model/events/observation.h"

enum slot_type {
	SLOT_NUMBER, /* int64_t: a size, a count or a duration */
	SLOT_CLOCK,  /* int64_t, of any size */
	SLOT_BITS,   /* 32 of them: a uint32_t or a float */
	SLOT_ENUM,
	SLOT_BOOL,
	SLOT_MILLI, /* a double, to a thousandth */
	SLOT_TEXT,
};

#define slot_is_int64(type) ((type) == SLOT_NUMBER || (type) == SLOT_CLOCK)

/* Delta coding: a number is stored as its difference from a guess. */
enum slot_guess {
	GUESS_SAME,	  /* as in the record before */
	GUESS_PREVIOUS,	  /* as the field at `like` was in the record before */
	GUESS_CURRENT,	  /* as that field is in this record, where it comes earlier */
	GUESS_SAME_DELTA, /* it has changed by as much as that field has */
	GUESS_SUM,	  /* of eden, survivor and old in the spaces at `like` */
	GUESS_GROWTH,	  /* of old in this collection */
};

struct slot {
	uint16_t offset; /* in struct observation */
	uint16_t limit;	 /* the size of a text, or the number of an enum's values */
	uint8_t type;
	uint8_t guess;
	uint16_t like;
};

struct schema {
	enum observation_type type;
	const struct slot *slots;
	size_t count;
};

/* A record's id is its index here, and never changes. */
#define SCHEMAS 21
#define SCHEMA_JVM_REPEAT 13 /* of the JVM, for when the first block is lost */

extern const struct schema schemas[SCHEMAS];
