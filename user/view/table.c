// SPDX-License-Identifier: MIT
#include "user/view/table.h"

#include <limits.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "user/base/text.h"

/* Notes start under the second column of a table whose first is the time. */
#define LABEL_COLUMNS 13

struct page page_for(FILE *out)
{
	const char *no_colour = getenv("NO_COLOR");
	const char *terminal = getenv("TERM");
	struct page page = { .out = out, .is_terminal = isatty(fileno(out)) };

	page.colour = page.is_terminal && !(no_colour && *no_colour) &&
		      !(terminal && !strcmp(terminal, "dumb"));
	return page;
}

static char *add_cell(char *at, const char *line, const char *text, int columns, int width)
{
	size_t length = strlen(text);
	size_t padding = max64(abs(width) - columns, 0);

	if (at + length + padding + 2 > line + LINE_BYTES)
		return at;
	if (at > line)
		*at++ = ' ';
	memset(at, ' ', length + padding);
	/* NOLINTNEXTLINE(bugprone-not-null-terminated-result): end_line() does that. */
	memcpy(at + (width > 0 ? padding : 0), text, length);
	return at + length + padding;
}

static void end_line(char *at, const char *line)
{
	while (at > line && at[-1] == ' ')
		at--;
	*at = 0;
}

void table_heading(char line[LINE_BYTES], const struct field *fields)
{
	char *at = line;

	for (const struct field *field = fields; field_exists(field); field++)
		if (field->title)
			at = add_cell(at, line, field->title, (int)strlen(field->title),
				      field->width);
	end_line(at, line);
}

void table_cells(char line[LINE_BYTES], const struct field *fields, struct row row)
{
	char *at = line;

	for (const struct field *field = fields; field_exists(field); field++) {
		if (!field->title)
			continue;

		struct value value = field_value(field, row);

		if (field->unit == UNIT_TEXT && *(const char *)value.pointer) {
			char text[LINE_BYTES / 2];
			int columns =
				text_inert(text, sizeof(text), value.pointer, abs(field->width));

			at = add_cell(at, line, text, columns, field->width);
		} else {
			struct label label = field_label(field, value);

			at = add_cell(at, line, label.text, (int)strlen(label.text), field->width);
		}
	}
	end_line(at, line);
}

void page_line(const struct page *page, enum tone tone, const char *line)
{
	static const char *const codes[] = { "", "2", "1", "33", "1;31" };

	if (page->colour && tone != TONE_PLAIN) {
		fprintf(page->out, "\033[%sm%s\033[0m\n", codes[tone], line);
	} else {
		fputs_unlocked(line, page->out);
		putc_unlocked('\n', page->out);
	}
}

void page_note(const struct page *page, enum tone tone, const char *label, const char *format, ...)
{
	char raw[LINE_BYTES];
	char text[LINE_BYTES];
	char line[LINE_BYTES];
	va_list args;

	va_start(args, format);
	vsnprintf(raw, sizeof(raw), format, args);
	va_end(args);
	text_inert(text, sizeof(text), raw, INT_MAX);
	for (const char *rest = text; *rest; label = label ? "" : NULL) {
		int indent = label ? snprintf(line, sizeof(line), "%-*s", LABEL_COLUMNS, label) : 0;
		char *start = line + indent;

		text_inert(start, sizeof(line) - indent, rest, PAGE_COLUMNS - indent);

		char *space = strrchr(start, ' ');

		if (rest[strlen(start)] > ' ' && space && space > start)
			*space = 0;
		rest += strlen(start);
		rest += *rest == ' ';
		page_line(page, tone, line);
	}
}
