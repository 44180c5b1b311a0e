// SPDX-License-Identifier: MIT
#include "user/output/jstat.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>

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

static const struct {
	enum unit json_unit;
	int decimals;
	bool is_ticks;
} value_kinds[] = {
	[VALUE_COUNT] = { UNIT_COUNT },
	[VALUE_KILOBYTES] = { UNIT_COUNT, 1 },
	[VALUE_PERCENT] = { UNIT_REAL, 2 },
	[VALUE_SECONDS] = { UNIT_REAL, 3, true },
	[VALUE_COARSE_SECONDS] = { UNIT_REAL, 2, true },
	[VALUE_TOTAL_SECONDS] = { UNIT_REAL, 3, true },
	[VALUE_UPTIME] = { UNIT_REAL, 1 },
	[VALUE_TEXT] = { UNIT_TEXT },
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
			.alignment = column->kind == VALUE_TEXT ? LEFT
				     : *at == '^' && narrow	? CENTRE
								: RIGHT,
		};
		count += !column->is_concurrent || !release_has(jdk, JSTAT_LACKS_CONCURRENT);
	}
	return count;
}

static double ticks_per_second(const struct jstat_input *input)
{
	int64_t frequency = input->number(input->context, "sun.os.hrt.frequency");

	return frequency > 0 ? (double)frequency : NAN;
}

static void evaluate(struct cell *cell, const struct jstat_input *input)
{
	const struct jstat_column *column = cell->column;
	double values[3] = { 0 };

	if (column->kind == VALUE_TEXT) {
		cell->has_text =
			input->text(input->context, column->counters[0], cell->text, TEXT_BYTES);
		cell->real = NAN;
		return;
	}
	for (int i = 0; i < 3 && column->counters[i]; i++) {
		int64_t number = input->number(input->context, column->counters[i]);

		values[i] = known(number)			  ? (double)number
			    : column->kind == VALUE_TOTAL_SECONDS ? 0
								  : NAN;
	}
	cell->real = values[0] + values[1] + values[2];
	if (column->kind == VALUE_PERCENT)
		cell->real = (1 - (values[0] - values[1]) / values[0]) * 100;
	else if (value_kinds[column->kind].is_ticks)
		cell->real /= ticks_per_second(input);
	cell->whole = cell->real >= 0 && cell->real < 0x1p62 ? (int64_t)cell->real : UNKNOWN;
}

static void put_aligned(FILE *out, const char *text, int width, enum alignment alignment)
{
	char inert[TEXT_BYTES];
	int spare = (int)max64(width - text_inert(inert, sizeof(inert), text, INT_MAX), 0);
	int before = alignment == LEFT ? 0 : alignment == RIGHT ? spare : spare / 2;

	fprintf(out, "%*s%s%*s", before, "", inert, spare - before, "");
}

/* Against CSV injection: a spreadsheet would run what starts like a formula. */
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
	enum jstat_value_kind kind = cell->column->kind;
	char number[48] = "-";

	if (isfinite(cell->real))
		snprintf(number, sizeof(number), "%.*f", value_kinds[kind].decimals,
			 kind == VALUE_KILOBYTES ? cell->real / KB : cell->real);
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
		enum unit unit = value_kinds[cells[i].column->kind].json_unit;
		size_t member = unit == UNIT_TEXT    ? offsetof(struct cell, text)
				: unit == UNIT_COUNT ? offsetof(struct cell, whole)
						     : offsetof(struct cell, real);

		fields[i] = (struct field){ cells[i].column->name, unit,
					    .offset = i * sizeof(*cells) + member };
	}
	JSON_RECORD_AT(jstat->out, "stat", input, fields, cells);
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
		static const struct jstat_column column = { .kind = VALUE_UPTIME };
		struct cell cell = { &column, .width = TIMESTAMP_WIDTH, .alignment = RIGHT };

		cell.real = known(input->uptime_ns) ? (double)input->uptime_ns / SECOND : NAN;
		put_cell(jstat, &cell);
		fputc(separator, jstat->out);
	}
	for (int i = 0; i < count; i++) {
		put_cell(jstat, &cells[i]);
		fputc(i == count - 1 ? '\n' : separator, jstat->out);
	}
}
