// SPDX-License-Identifier: MIT
#include "user/output/table.h"

#include <limits.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "user/util/text.h"

/* Notes start under the second column of a table whose first is the time. */
#define LABEL_COLUMNS 13
#define LEAST_REST_COLUMNS 20
#define UNLIMITED (LINE_BYTES / 2)

bool colour_is_wanted(void)
{
	const char *no_colour = getenv("NO_COLOR");
	const char *terminal = getenv("TERM");

	return !(no_colour && *no_colour) && !(terminal && !strcmp(terminal, "dumb"));
}

struct page page_for(FILE *out)
{
	struct page page = { .out = out, .is_terminal = isatty(fileno(out)) };

	page.colour = page.is_terminal && colour_is_wanted();
	return page;
}

int page_columns(const struct page *page)
{
	return page->columns ? page->columns : PAGE_COLUMNS;
}

static int columns_needed(const struct field *fields)
{
	int needed = -1;

	for (const struct field *field = fields; field_exists(field); field++)
		if (field->title)
			needed +=
				1 + (field->width == REST ? LEAST_REST_COLUMNS : abs(field->width));
	return needed;
}

static void format_row(char line[LINE_BYTES], const struct page *page, const struct field *fields,
		       const struct row *row)
{
	int unused = page->columns ? page->columns - columns_needed(fields) : UNLIMITED;
	char *at = line;

	for (const struct field *field = fields; field_exists(field); field++) {
		if (!field->title || (field->optional && unused < 0))
			continue;

		struct value value = row ? field_value(field, *row) : (struct value){ 0 };
		int width = (int)max64(abs(field->width),
				       min64(field->stretch, abs(field->width) + unused / 2));
		bool is_text = row && field->unit == UNIT_TEXT && *(const char *)value.pointer;
		char text[LINE_BYTES / 2];
		struct label label = row ? field_label(field, value) : (struct label){ "" };
		const char *cell = is_text ? text : row ? label.text : field->title;
		int columns = is_text ? text_inert(text, sizeof(text), value.pointer,
						   field->width == REST ? INT_MAX : width)
				      : (int)strlen(cell);
		size_t length = strlen(cell);
		size_t padding = max64(width - columns, 0);

		if (at + length + padding + 2 > line + LINE_BYTES)
			break;
		if (at > line)
			*at++ = ' ';
		memset(at, ' ', length + padding);
		/* NOLINTNEXTLINE(bugprone-not-null-terminated-result): it is ended below. */
		memcpy(at + (field->width > 0 ? padding : 0), cell, length);
		at += length + padding;
	}
	while (at > line && at[-1] == ' ')
		at--;
	*at = 0;
}

void table_heading(const struct page *page, const struct field *fields)
{
	char line[LINE_BYTES];

	format_row(line, page, fields, NULL);
	page_line(page, TONE_COLUMNS, line);
}

void table_row(const struct page *page, enum tone tone, const struct field *fields, struct row row)
{
	char line[LINE_BYTES];

	format_row(line, page, fields, &row);
	page_line(page, tone, line);
}

void page_line(const struct page *page, enum tone tone, const char *line)
{
	static const char *const codes[TONES] = {
		[TONE_QUIET] = "2",    [TONE_HEADING] = "1", [TONE_WARNING] = "33",
		[TONE_ALARM] = "1;31", [TONE_COLUMNS] = "1", [TONE_CHOSEN] = "7",
	};

	if (page->draw) {
		page->draw(page->canvas, tone, line);
	} else if (page->colour && tone != TONE_PLAIN) {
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
	int label_columns = page->label_columns ? page->label_columns : LABEL_COLUMNS;
	va_list args;

	va_start(args, format);
	vsnprintf(raw, sizeof(raw), format, args);
	va_end(args);
	if (page->note) {
		if (*raw)
			page->note(page->canvas, tone, label ? label : "", raw);
		return;
	}
	text_inert(text, sizeof(text), raw, INT_MAX);
	for (const char *rest = text; *rest; label = label ? "" : NULL) {
		int indent = label ? snprintf(line, sizeof(line), "%-*s", label_columns, label) : 0;
		char *start = line + indent;

		text_inert(start, sizeof(line) - indent, rest,
			   (int)max64(page_columns(page) - indent, LEAST_REST_COLUMNS));

		char *space = strrchr(start, ' ');

		if ((unsigned char)rest[strlen(start)] > ' ' && space && space > start)
			*space = 0;
		rest += strlen(start);
		rest += *rest == ' ';
		page_line(page, tone, line);
	}
}
