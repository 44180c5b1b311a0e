// SPDX-License-Identifier: MIT
#include "user/output/html/memory_html.h"

#include "user/output/explain.h"
#include "user/output/html/flame_graph.h"
#include "user/output/html/html.h"

static void write_answer(FILE *out, const struct memory_report *report)
{
	struct memory_answer answer = memory_diagnose(&report->evidence);
	struct page notes = html_notes(out);

	for (int i = 0; i < answer.count; i++) {
		struct memory_advice advice = memory_advise(&answer.findings[i], &report->evidence,
							    report->jvm, report->is_running);

		fputs("<section class=\"answer\">", out);
		html_element(out, "h2", advice.title);
		fputs("<dl>\n", out);
		page_note(&notes, TONE_PLAIN, "Evidence", "%s", advice.evidence);
		page_note(&notes, TONE_PLAIN, "What to do", "%s", advice.advice);
		fputs("</dl></section>\n", out);
	}
}

static void write_parts(FILE *out, const struct memory_report *report)
{
	const struct field *columns = memory_text_columns(report);
	struct page notes = html_notes(out);

	fputs("<section class=\"parts\"><h2>Resident memory</h2>", out);
	html_table_begin(out, columns);
	for (int i = 0; i < PART_ROWS; i++) {
		struct part_row row = memory_text_row(report, i);

		html_table_row(out, TONE_PLAIN, columns, (struct row){ { &row } });
	}
	html_table_end(out);
	fputs("</section>\n<section><h2>Allocator, buffers and container</h2><dl>\n", out);
	memory_text_details(&notes, report);
	fputs("</dl></section>\n", out);
	if (!memory_text_has_holders(report))
		return;
	fputs("<section><h2>Objects that own native memory</h2><dl>\n", out);
	memory_text_holders(&notes, report);
	fputs("</dl></section>\n", out);
}

static void write_paragraph(void *out, enum tone tone, const char *label, const char *text)
{
	(void)label;
	html_element(out, tone == TONE_WARNING ? "p class=\"warning\"" : "p class=\"quiet\"", text);
}

static void write_sites(FILE *out, const struct memory_report *report)
{
	struct call_tree tree = { 0 };

	profile_prepare(&tree, FORM_PAGE, PROFILE_NATIVE);
	memory_sites_merge(report->evidence.sites, &tree);
	flame_graph_section(out, &tree, PROFILE_NATIVE);
	if (!tree.nodes && report->evidence.sites->coverage.has_malloc)
		html_element(out, "p", profile_summarize(&tree, PROFILE_NATIVE).text);
	memory_text_coverage(&(struct page){ .canvas = out, .note = write_paragraph }, report);
	call_tree_free(&tree);
}

void memory_html_print(FILE *out, const struct memory_report *report)
{
	int64_t time_ns = report->evidence.trends->period.to.time_ns;

	html_begin(out, explain_jvm(report->jvm).text);
	fputs("<article>", out);
	html_element(out, "h1", explain_jvm(report->jvm).text);
	fprintf(out, "<p class=\"quiet\">%s %s</p>\n", label_date(time_ns).text,
		label_zone(time_ns).text);
	write_answer(out, report);
	write_sites(out, report);
	write_parts(out, report);
	fputs("</article>\n", out);
	html_end(out);
}
