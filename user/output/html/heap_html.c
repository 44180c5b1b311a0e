// SPDX-License-Identifier: MIT
#include "user/output/html/heap_html.h"

#include "user/output/explain.h"
#include "user/output/html/flame_graph.h"
#include "user/output/html/html.h"
#include "user/output/profile_text.h"

#define MOST_CLASSES 100

static void write_tree(FILE *out, const struct heap_summary *summary)
{
	struct call_tree tree = { 0 };

	profile_prepare(&tree, FORM_PAGE, PROFILE_HEAP);
	for (size_t i = 0; i < summary->tree.count; i++)
		call_tree_take(&tree, &summary->tree.items[i]);
	flame_graph_section(out, &tree, PROFILE_HEAP);
	call_tree_free(&tree);
}

static void write_classes(FILE *out, const struct heap_report *report)
{
	const struct heap_summary *summary = report->summary;
	const struct field *columns = heap_text_class_columns(report);
	size_t most = report->all ? SIZE_MAX : MOST_CLASSES;

	fputs("<section class=\"classes\"><h2>Classes</h2>", out);
	html_table_begin(out, columns);
	for (size_t i = 0; i < summary->classes.count && i < most; i++)
		html_table_row(out, TONE_PLAIN, columns,
			       (struct row){ { &summary->classes.items[i] } });
	html_table_end(out);
	html_element(out, "p class=\"quiet\"", heap_text_other_classes(report, most).text);
	fputs("</section>\n", out);
}

void heap_html_print(FILE *out, const struct heap_report *report)
{
	struct page notes = html_notes(out);
	int64_t time_ns = report->summary->time_ns;

	html_begin(out, explain_jvm(report->jvm).text);
	fputs("<article>", out);
	html_element(out, "h1", explain_jvm(report->jvm).text);
	if (known(time_ns))
		fprintf(out, "<p class=\"quiet\">%s %s</p>\n", label_date(time_ns).text,
			label_zone(time_ns).text);
	fputs("<section><h2>Heap</h2><dl>\n", out);
	heap_text_totals(&notes, report);
	fputs("</dl></section>\n<section class=\"holders\">", out);
	html_element(out, "h2", heap_text_holders_heading(report).text);
	fputs("<dl>\n", out);
	heap_text_holders(&notes, report);
	fputs("</dl></section>\n", out);
	write_tree(out, report->summary);
	write_classes(out, report);
	fputs("</article>\n", out);
	html_end(out);
}
