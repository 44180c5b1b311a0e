// SPDX-License-Identifier: MIT
#include "user/gclog/lines.h"

#include "user/base/text.h"
#include "user/gclog/scan.h"

#define NO_BREAK_SPACE "\xc2\xa0"
#define COLOUR "\033["

static void append(struct line_buffer *buffer, const char *bytes, size_t size)
{
	size_t length = min64((int64_t)size, LINE_MAX_BYTES - (int64_t)buffer->length);

	memcpy(buffer->text + buffer->length, bytes, length);
	buffer->length += length;
	buffer->text[buffer->length] = '\0';
}

/* A log that was copied from a page or a mail has no-break spaces, and a terminal's has colours. */
static void make_plain(char *line)
{
	char *to = line;

	if (!strchr(line, NO_BREAK_SPACE[0]) && !strchr(line, COLOUR[0]))
		return;
	for (const char *from = line; *from;) {
		if (take(&from, COLOUR)) {
			from += strspn(from, "0123456789;");
			from += *from == 'm' || *from == 'K';
		} else {
			*to++ = take(&from, NO_BREAK_SPACE) ? ' ' : *from++;
		}
	}
	*to = 0;
}

static void send(struct lines *lines, char *text, const struct prefix *prefix)
{
	size_t length = strlen(text);

	while (length && (unsigned char)text[length - 1] <= ' ')
		length--;
	text[length] = '\0';
	if (length)
		lines->take(lines->context, text, prefix);
}

static void end_line(struct lines *lines)
{
	char *text = lines->line.text;
	struct prefix prefix;

	if (!lines->line.length)
		return;
	lines->line.length = 0;
	make_plain(text);
	if (begins(text, BYTE_ORDER_MARK))
		text += strlen(BYTE_ORDER_MARK);
	text = prefix_strip(text, &prefix);

	struct line_buffer *parts = &lines->parts[prefix.is_stderr];

	if (prefix.is_partial || parts->length) {
		append(parts, text, strlen(text));
		if (prefix.is_partial)
			return;
		text = parts->text;
		parts->length = 0;
	}
	send(lines, text, &prefix);
}

void lines_feed(struct lines *lines, const char *bytes, size_t size)
{
	for (const char *end = bytes + size; bytes < end;) {
		/* A log that was truncated under its JVM starts with a hole. */
		if (!lines->line.length && !*bytes) {
			bytes++;
			continue;
		}

		const char *newline = memchr(bytes, '\n', end - bytes);

		newline = memchr(bytes, '\r', (newline ?: end) - bytes) ?: newline;
		append(&lines->line, bytes, (newline ?: end) - bytes);
		if (!newline)
			return;
		lines->number += lines->line.length || *newline == '\r' || !lines->after_return;
		lines->after_return = *newline == '\r';
		end_line(lines);
		bytes = newline + 1;
	}
}

void lines_end_file(struct lines *lines)
{
	lines->number++;
	end_line(lines);
	lines->number = 0;
}

void lines_end(struct lines *lines)
{
	lines_end_file(lines);
	for (size_t i = 0; i < COUNT(lines->parts); i++) {
		if (lines->parts[i].length)
			send(lines, lines->parts[i].text, &(struct prefix){ .time_ns = UNKNOWN });
		lines->parts[i].length = 0;
	}
}
