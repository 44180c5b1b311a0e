/* SPDX-License-Identifier: MIT */
/* Parses what -Xlog puts before each message: "[1.500s][info][gc] GC(7) ". */
#pragma once

#include "user/gclog/tokens.h"

struct decorated {
	const char *decorators;
	const char *message;
};

struct decorated decorators_split(const char *line);
struct stamp decorators_stamp(struct decorated line);
/* The last that is a bare number: the thread's id if it is there, else the process's; or UNKNOWN.
 */
int64_t decorators_id(struct decorated line);
/* The first "GC(n) " anywhere in a line, or NULL. */
const char *decorators_find_id(const char *line);
