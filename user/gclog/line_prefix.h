/* SPDX-License-Identifier: MIT */
/* Strips what Docker, Kubernetes, journald and syslog put around a program's lines. */
#pragma once

#include "model/number.h"

#define SENDER_BYTES 192

struct prefix {
	int64_t time_ns; /* when the line was received, or UNKNOWN */
	bool is_partial; /* the line goes on in the next one of its stream */
	bool is_stderr;
	char sender[SENDER_BYTES]; /* the container or process, where that is named */
};

/* Returns the program's own text, which lies inside `line`. A line of JSON is overwritten. */
char *prefix_strip(char *line, struct prefix *prefix);
