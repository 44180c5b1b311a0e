/* SPDX-License-Identifier: MIT */
/* How a JVM ended, and why a dump was made. */
#pragma once

#include "model/number.h"

enum ending_kind {
	ENDING_UNKNOWN, /* the source does not say */
	ENDING_RUNNING,
	ENDING_EXITED,
	ENDING_SIGNALLED,
	ENDING_OOM_KILLED,
	ENDING_GONE,	/* it ended, and its parent reaped it before we read the status */
	ENDING_CUT_OFF, /* a recording stops without saying */
	ENDINGS,
};

struct ending {
	enum ending_kind kind;
	int64_t status; /* of the exit, or the signal's number */

	bool crashed;	      /* HotSpot's fatal error handler ended it */
	bool out_of_memory;   /* it ended itself on an OutOfMemoryError, as a flag told it to */
	char error_file[256]; /* the path of its hs_err file, as the JVM saw it; or empty */
};

/* Why the flight recorder wrote a dump. */
enum trigger {
	TRIGGER_SIGNAL,
	TRIGGER_FAILURE,
	TRIGGER_LONG_PAUSE,
	TRIGGER_OUT_OF_MEMORY,
	TRIGGER_DEATH,
	TRIGGERS,
};

/* As in JSON. NULL stands for unknown or none. */
extern const char *const ending_names[];
extern const char *const trigger_names[];

/* Anything but a clean exit or an orderly shutdown. */
bool ending_is_death(const struct ending *ending);
