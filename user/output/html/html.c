// SPDX-License-Identifier: MIT
#include "user/output/html/html.h"

#include <limits.h>
#include <string.h>

#include "user/util/embed.h"
#include "user/util/text.h"

EMBED(page_style, "web/page.css");
EMBED(chart_script, "web/charts.js");
EMBED(flame_script, "web/flames.js");
EMBED(graph_style, "third_party/d3-flame-graph/d3-flamegraph.css");
EMBED(graph_script, "third_party/d3-flame-graph/d3-flamegraph.min.js");
EMBED(graph_licence, "third_party/d3-flame-graph/LICENSE");
EMBED(selection_script, "third_party/d3-selection/d3-selection.min.js");
EMBED(selection_licence, "third_party/d3-selection/LICENSE");
EMBED(uplot_style, "third_party/uplot/uPlot.min.css");
EMBED(uplot_script, "third_party/uplot/uPlot.iife.min.js");
EMBED(uplot_licence, "third_party/uplot/LICENSE");

static const char *const tone_classes[TONES] = {
	[TONE_QUIET] = "quiet",
	[TONE_WARNING] = "warning",
	[TONE_ALARM] = "alarm",
};

void html_text(FILE *out, const char *text)
{
	char inert[LINE_BYTES];

	text_inert(inert, sizeof(inert), text, INT_MAX);
	for (const char *at = inert; *at; at++) {
		if (strchr("<>&\"'", *at))
			fprintf(out, "&#%d;", *at);
		else
			putc_unlocked(*at, out);
	}
}

void html_element(FILE *out, const char *tag, const char *text)
{
	if (!*text)
		return;
	fprintf(out, "<%s>", tag);
	html_text(out, text);
	fprintf(out, "</%.*s>\n", (int)strcspn(tag, " "), tag);
}

void html_table_begin(FILE *out, const struct field *fields)
{
	fputs("<div class=\"scroll\"><table><thead><tr>", out);
	for (const struct field *field = fields; field_exists(field); field++) {
		if (!field->title)
			continue;
		fprintf(out, "<th%s title=\"", field->width > 0 ? " class=\"number\"" : "");
		html_text(out, field->help);
		fprintf(out, "\">%s</th>", field->title);
	}
	fputs("</tr></thead><tbody>\n", out);
}

void html_table_row(FILE *out, enum tone tone, const struct field *fields, struct row row)
{
	fprintf(out, "<tr class=\"%s\">", tone_classes[tone] ?: "");
	for (const struct field *field = fields; field_exists(field); field++) {
		if (!field->title)
			continue;

		struct value value = field_value(field, row);
		bool is_text = field->unit == UNIT_TEXT && *(const char *)value.pointer;

		html_element(out,
			     field->width == REST ? "td class=\"name\""
			     : field->width > 0	  ? "td class=\"number\""
						  : "td",
			     is_text ? value.pointer : field_label(field, value).text);
	}
	fputs("</tr>\n", out);
}

void html_table_end(FILE *out)
{
	fputs("</tbody></table></div>\n", out);
}

static void draw_note(void *out, enum tone tone, const char *label, const char *text)
{
	html_element(out, "dt", label);
	html_element(out, tone == TONE_WARNING ? "dd class=\"warning\"" : "dd", text);
}

struct page html_notes(FILE *out)
{
	return (struct page){ .out = out, .canvas = out, .note = draw_note };
}

void html_begin(FILE *out, const char *title)
{
	fputs("<!doctype html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\n"
	      "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
	      "style-src 'unsafe-inline'; script-src 'unsafe-inline'; img-src data:\">\n"
	      "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
	      "<link rel=\"icon\" href=\"data:,\">\n",
	      out);
	html_element(out, "title", title);
	fprintf(out, "<style>%s%s%s</style></head><body>\n", uplot_style, graph_style, page_style);
}

void html_end(FILE *out)
{
	const char *const scripts[][3] = {
		{ "uPlot", uplot_licence, uplot_script },
		{ "d3-selection", selection_licence, selection_script },
		{ "d3-flame-graph", graph_licence, graph_script },
		{ "jgctop", "", chart_script },
		{ "jgctop", "", flame_script },
	};

	for (size_t i = 0; i < COUNT(scripts); i++)
		fprintf(out, "<script>/* %s\n%s*/\n%s</script>\n", scripts[i][0], scripts[i][1],
			scripts[i][2]);
	fputs("</body></html>\n", out);
}

bool html_is_wanted(const char *path)
{
	return has_extension(path, ".html") || has_extension(path, ".htm");
}
