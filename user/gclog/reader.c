// SPDX-License-Identifier: MIT
#include "user/gclog/reader.h"

#include <stdlib.h>

#include "user/base/text.h"
#include "user/gclog/classic.h"
#include "user/gclog/header.h"
#include "user/gclog/unified.h"

/* The rest of a longer line is dropped. A JVM's longest list its flags, or each worker's failure.
 */
#define LINE_MAX_BYTES (32 * KB)
#define NO_BREAK_SPACE "\xc2\xa0"

struct gclog {
	struct run run;
	struct classic classic;
	struct unified unified;
	size_t length;
	char line[LINE_MAX_BYTES + 1];
};

struct gclog *gclog_create(struct sink sink)
{
	struct gclog *log = calloc(1, sizeof(*log));

	if (log) {
		run_init(&log->run, sink);
		classic_init(&log->classic);
		unified_init(&log->unified);
	}
	return log;
}

static void end_run(struct gclog *log)
{
	classic_flush(&log->classic, &log->run);
	unified_flush(&log->unified, &log->run);
	run_end(&log->run);
	classic_init(&log->classic);
	unified_init(&log->unified);
}

/* A log that was copied from a page or a mail has these in place of spaces. */
static void plain_spaces(char *line)
{
	char *to = strstr(line, NO_BREAK_SPACE);

	if (!to)
		return;
	for (const char *from = to; *from;)
		*to++ = take(&from, NO_BREAK_SPACE) ? ' ' : *from++;
	*to = 0;
}

static void take_line(struct gclog *log, const char *text)
{
	take(&text, BYTE_ORDER_MARK);

	struct decorated line = unified_split(text);

	if (unified_take(&log->unified, &log->run, line))
		return;
	if (header_opens_run(&log->run, line.message))
		end_run(log);
	if (is_digit(*text) && strlen(text) > 19 && begins(text + 19, " GC log file created"))
		log->run.rotated = true;
	else if (header_take(&log->run, line.message))
		log->run.origin_ns = known_or(log->run.origin_ns, unified_stamp(line).time_ns);
	else
		classic_take(&log->classic, &log->run, text);
}

static void end_line(struct gclog *log)
{
	while (log->length &&
	       (log->line[log->length - 1] == ' ' || log->line[log->length - 1] == '\t'))
		log->length--;
	log->line[log->length] = '\0';
	plain_spaces(log->line);
	if (log->length)
		take_line(log, log->line);
	log->length = 0;
}

void gclog_feed(struct gclog *log, const char *bytes, size_t size)
{
	for (const char *end = bytes + size; bytes < end;) {
		/* A log that was truncated under its JVM starts with a hole. */
		if (!log->length && !*bytes) {
			bytes++;
			continue;
		}

		const char *newline = memchr(bytes, '\n', end - bytes);

		newline = memchr(bytes, '\r', (newline ?: end) - bytes) ?: newline;

		size_t length = min64((newline ? newline : end) - bytes,
				      LINE_MAX_BYTES - (int64_t)log->length);

		memcpy(log->line + log->length, bytes, length);
		log->length += length;
		if (!newline)
			return;
		end_line(log);
		bytes = newline + 1;
	}
}

void gclog_end_file(struct gclog *log)
{
	end_line(log);
}

void gclog_break(struct gclog *log)
{
	classic_flush(&log->classic, &log->run);
	unified_flush(&log->unified, &log->run);
	if (!log->run.lost)
		run_lose(&log->run, 1);
}

bool gclog_recognized(const struct gclog *log)
{
	return log->run.recognized || log->classic.closed;
}

void gclog_close(struct gclog *log)
{
	end_line(log);
	end_run(log);
	free(log);
}
