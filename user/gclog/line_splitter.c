// SPDX-License-Identifier: MIT
#include "user/gclog/line_splitter.h"

#include "user/gclog/tokens.h"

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
static void strip_markup(char *line)
{
	char *to = line;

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

static void send(struct lines *lines, char *text, size_t length, const struct prefix *prefix)
{
	while (length && (unsigned char)text[length - 1] <= ' ')
		text[--length] = '\0';
	if (length)
		lines->take(lines->context, text, prefix);
}

static void send_parts(struct lines *lines, struct line_buffer *parts, const struct prefix *prefix)
{
	send(lines, parts->text, parts->length, prefix);
	parts->length = 0;
}

static void end_line(struct lines *lines)
{
	char *text = lines->line.text;
	size_t length = lines->line.length;
	struct prefix prefix;

	if (!length)
		return;
	lines->line.length = 0;
	if (lines->has_markup)
		strip_markup(text);
	if (begins(text, BYTE_ORDER_MARK))
		text += strlen(BYTE_ORDER_MARK);
	text = prefix_strip(text, &prefix);
	if (text != lines->line.text || lines->has_markup)
		length = strlen(text);

	struct line_buffer *parts = &lines->parts[prefix.is_stderr];

	if (!prefix.is_partial && !parts->length) {
		send(lines, text, length, &prefix);
		return;
	}
	append(parts, text, length);
	if (!prefix.is_partial)
		send_parts(lines, parts, &prefix);
}

void lines_feed(struct lines *lines, const char *bytes, size_t size)
{
	/* One search of the whole piece spares one in each line. */
	bool has_returns = memchr(bytes, '\r', size);

	lines->has_markup = (lines->has_markup && lines->line.length) ||
			    memchr(bytes, NO_BREAK_SPACE[0], size) ||
			    memchr(bytes, COLOUR[0], size);
	for (const char *end = bytes + size; bytes < end;) {
		/* A log that was truncated under its JVM starts with a hole. */
		if (!lines->line.length && !*bytes) {
			bytes++;
			continue;
		}

		const char *newline = memchr(bytes, '\n', end - bytes);

		if (has_returns)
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
	for (size_t i = 0; i < COUNT(lines->parts); i++)
		send_parts(lines, &lines->parts[i], &(struct prefix){ .time_ns = UNKNOWN });
}
