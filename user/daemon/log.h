/* SPDX-License-Identifier: MIT */
/* The daemon's log. A reader that has stalled costs lines, and holds up no thread. */
#pragma once

#include <stdatomic.h>

#include "user/output/table.h"

struct daemon_log {
	struct page page;
	bool must_wait; /* the lines are the command's answer */
	bool is_stalled;
	_Atomic int64_t lost_lines;
};

void daemon_log(struct daemon_log *log, enum tone tone, const char *format, ...)
	__attribute__((format(printf, 3, 4)));
