// SPDX-License-Identifier: MIT
#include "user/daemon/log.h"

#include <poll.h>
#include <stdarg.h>

#define WRITE_TIMEOUT_MS 100

void daemon_log(struct daemon_log *log, enum tone tone, const char *format, ...)
{
	FILE *out = log->page.out;
	struct pollfd room = { fileno(out), POLLOUT, 0 };
	char line[LINE_BYTES];
	va_list args;

	va_start(args, format);
	vsnprintf(line, sizeof(line), format, args);
	va_end(args);
	flockfile(out);
	/* A pipe that is writable takes PIPE_BUF bytes without blocking, and a line is shorter. */
	log->is_stalled =
		!log->must_wait && !poll(&room, 1, log->is_stalled ? 0 : WRITE_TIMEOUT_MS);
	if (!log->is_stalled)
		page_note(&log->page, tone, NULL, "%s", line);
	log->lost_lines += log->is_stalled || fflush(out);
	funlockfile(out);
}
