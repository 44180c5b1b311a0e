// SPDX-License-Identifier: MIT
#include "user/output/jstat.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "model/policy/release.h"
#include "user/output/json.h"
#include "user/output/jstat_views.h"
#include "user/util/text.h"

#define MOST_CELLS 24
#define TEXT_BYTES 256
#define TIMESTAMP_WIDTH 15

enum alignment {
	LEFT,
	CENTRE,
	RIGHT,
};

struct cell {
	const struct jstat_column *column;
	const char *heading;
	int width;
	enum alignment heading_alignment;
	enum alignment alignment;
	double real; /* sizes are bytes */
	int64_t whole;
	char text[TEXT_BYTES];
	bool has_text;
};

static const int decimals[] = {
	[FIGURE_KILOBYTES] = 1,	    [FIGURE_PERCENT] = 2,     [FIGURE_SECONDS] = 3,
	[FIGURE_ROUGH_SECONDS] = 2, [FIGURE_ALL_SECONDS] = 3,
};

const struct jstat_view *jstat_find(const char *option)
{
	for (const struct jstat_view *view = jstat_views; view->option; view++)
		if (!strcmp(view->option, option))
			return view;
	return NULL;
}

void jstat_list(FILE *out)
{
	for (const struct jstat_view *view = jstat_views; view->option; view++)
		fprintf(out, "%s\n", view->option);
}

static int lay_out(struct cell *cells, const struct jstat_view *view, int64_t jdk)
{
	bool narrow = release_has(jdk, JSTAT_IS_NARROW);
	int count = 0;

	for (const char *at = view->layout; *at; at += strspn(at, "^< ")) {
		const struct jstat_column *column = jstat_columns;
		size_t length = strcspn(at, ":");
		char *end;

		while (strncmp(column->name, at, length) != 0 || column->name[length])
			column++;

		long narrow_width = strtol(at + length + 1, &end, 10);
		long wide_width = strtol(end + 1, &end, 10);
		const char *heading = column->heading ? column->heading : column->name;

		at = end;
		cells[count] = (struct cell){
			.column = column,
			.heading = heading,
			.width = (int)max64(narrow ? narrow_width : wide_width, strlen(heading)),
			.heading_alignment = *at == '<' ? LEFT : CENTRE,
			.alignment = column->figure == FIGURE_TEXT ? LEFT
				     : *at == '^' && narrow	   ? CENTRE
								   : RIGHT,
		};
		count += !column->is_concurrent || !release_has(jdk, JSTAT_LACKS_CONCURRENT);
	}
	return count;
}

static void evaluate(struct cell *cell, const struct jstat_input *input)
{
	const struct jstat_column *column = cell->column;
	double values[3] = { 0 };

	if (column->figure == FIGURE_TEXT) {
		cell->has_text =
			input->text(input->context, column->counters[0], cell->text, TEXT_BYTES);
		cell->real = NAN;
		return;
	}
	for (int i = 0; i < 3 && column->counters[i]; i++) {
		int64_t number = input->number(input->context, column->counters[i]);

		values[i] = known(number)			   ? (double)number
			    : column->figure == FIGURE_ALL_SECONDS ? 0
								   : NAN;
	}
	cell->real = values[0] + values[1] + values[2];
	if (column->figure == FIGURE_PERCENT)
		cell->real = (1 - (values[0] - values[1]) / values[0]) * 100;
	else if (column->figure >= FIGURE_SECONDS)
		cell->real /= (double)input->number(input->context, "sun.os.hrt.frequency");
	cell->whole = cell->real >= 0 && cell->real < 0x1p62 ? (int64_t)cell->real : UNKNOWN;
}

static void put_aligned(FILE *out, const char *text, int width, enum alignment alignment)
{
	char inert[TEXT_BYTES];
	int spare = (int)max64(width - text_inert(inert, sizeof(inert), text, INT_MAX), 0);
	int before = alignment == LEFT ? 0 : alignment == RIGHT ? spare : spare / 2;

	fprintf(out, "%*s%s%*s", before, "", inert, spare - before, "");
}

/* A spreadsheet would run what starts like a formula. */
static void put_quoted(FILE *out, const char *text)
{
	char inert[TEXT_BYTES];

	text_inert(inert, sizeof(inert), text, INT_MAX);
	fputs(*inert && strchr("=+-@", *inert) ? "\"'" : "\"", out);
	for (const char *at = inert; *at; at++)
		fprintf(out, *at == '"' ? "%c\"" : "%c", *at);
	fputc('"', out);
}

static void put_cell(const struct jstat *jstat, const struct cell *cell)
{
	enum jstat_figure figure = cell->column->figure;
	char number[48] = "-";

	if (isfinite(cell->real))
		snprintf(number, sizeof(number), "%.*f", decimals[figure],
			 figure == FIGURE_KILOBYTES ? cell->real / KB : cell->real);
	if (jstat->format == JSTAT_TABLE)
		put_aligned(jstat->out, cell->has_text ? cell->text : number, cell->width,
			    cell->alignment);
	else if (cell->has_text)
		put_quoted(jstat->out, cell->text);
	else if (isfinite(cell->real))
		fputs(number, jstat->out);
}

void jstat_heading(const struct jstat *jstat, int64_t jdk)
{
	struct cell cells[MOST_CELLS];
	int count = lay_out(cells, jstat->view, jdk);
	bool is_csv = jstat->format == JSTAT_CSV;

	if (jstat->format == JSTAT_JSON)
		return;
	if (jstat->timestamp)
		fprintf(jstat->out, is_csv ? "%.*s," : "%-*s ", TIMESTAMP_WIDTH, "Timestamp");
	for (int i = 0; i < count; i++) {
		if (is_csv)
			fputs(cells[i].column->name, jstat->out);
		else
			put_aligned(jstat->out, cells[i].heading, cells[i].width,
				    cells[i].heading_alignment);
		fputc(i == count - 1 ? '\n' : is_csv ? ',' : ' ', jstat->out);
	}
}

static void put_json(const struct jstat *jstat, const struct jstat_input *input,
		     const struct cell *cells, int count)
{
	struct field fields[MOST_CELLS + 1] = { 0 };

	for (int i = 0; i < count; i++) {
		enum jstat_figure figure = cells[i].column->figure;
		bool is_whole = figure <= FIGURE_KILOBYTES;
		const void *value = figure == FIGURE_TEXT ? cells[i].text
				    : is_whole		  ? (const void *)&cells[i].whole
							  : &cells[i].real;

		fields[i] = (struct field){
			.key = cells[i].column->name,
			.unit = figure == FIGURE_TEXT ? UNIT_TEXT
				: is_whole	      ? UNIT_COUNT
						      : UNIT_REAL,
			.offset = (const char *)value - (const char *)cells,
		};
	}
	json_record(jstat->out, "stat", input->time_ns, input->uptime_ns, fields,
		    (struct row){ { cells } });
}

void jstat_row(const struct jstat *jstat, const struct jstat_input *input)
{
	struct cell cells[MOST_CELLS];
	int count = lay_out(cells, jstat->view, input->jdk);
	char separator = jstat->format == JSTAT_CSV ? ',' : ' ';

	for (int i = 0; i < count; i++)
		evaluate(&cells[i], input);
	if (jstat->format == JSTAT_JSON) {
		put_json(jstat, input, cells, count);
		return;
	}
	if (jstat->timestamp) {
		/* It has the one decimal of a size in K. */
		put_cell(jstat,
			 &(struct cell){
				 .column = &(struct jstat_column){ .figure = FIGURE_KILOBYTES },
				 .width = TIMESTAMP_WIDTH,
				 .alignment = RIGHT,
				 .real = known(input->uptime_ns)
						 ? (double)input->uptime_ns / SECOND * KB
						 : NAN,
			 });
		fputc(separator, jstat->out);
	}
	for (int i = 0; i < count; i++) {
		put_cell(jstat, &cells[i]);
		fputc(i == count - 1 ? '\n' : separator, jstat->out);
	}
}
