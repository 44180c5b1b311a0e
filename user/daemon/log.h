/* SPDX-License-Identifier: MIT */
/* The daemon's log. If its reader stalls, lines are dropped and counted, and no thread blocks. */
#pragma once

#include "user/output/table.h"

struct daemon_log {
	struct page page;
	bool must_wait; /* drop none: they are the output of --dry-run */
	bool is_stalled;
	_Atomic int64_t lost_lines;
};

void daemon_log(struct daemon_log *log, enum tone tone, const char *format, ...)
	__attribute__((format(printf, 3, 4)));
