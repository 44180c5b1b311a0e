// SPDX-License-Identifier: MIT
#include "user/output/html/report_html.h"

#include "model/analysis/failure_history.h"
#include "user/output/class_tables.h"
#include "user/output/gc_fields.h"
#include "user/output/html/charts.h"
#include "user/output/html/flame_graph.h"
#include "user/output/html/html.h"
#include "user/output/jvm_info_text.h"
#include "user/output/profile_text.h"
#include "user/output/summary.h"
#include "user/util/text.h"

#define MOST_ROWS 25
/* A log of many runs gets coarser charts once its page is this large. */
#define LARGE_PAGE_BYTES (1536 * KB)
#define COARSE_POINTS 64

struct report_html {
	struct charts charts;
	struct failure_history failures;
	struct call_tree profiles[PROFILES];
	struct setting flags[MOST_RECORDED_FLAGS];
	size_t flag_count;
};

/* A browser would break a line inside a flag, at its hyphen. */
static void write_advice(const char *advice, FILE *out)
{
	char word[LINE_BYTES];

	fputs("<p class=\"advice\">", out);
	for (size_t length; *advice; advice += length) {
		length = strcspn(advice + 1, " ,;") + 1;
		text_copy(word, min64((int64_t)length + 1, sizeof(word)), advice);

		bool is_flag = text_starts(word, " -X");

		fputs(is_flag ? " <code>" : "", out);
		html_text(out, word + is_flag);
		fputs(is_flag ? "</code>" : "", out);
	}
	fputs("</p>\n", out);
}

static void write_findings(const struct diagnosis *diagnosis, FILE *out)
{
	struct page notes = html_notes(out);

	fprintf(out, "<section class=\"findings\" data-verdict=\"%s\"><h2>Findings</h2>\n",
		diagnosis->state);
	if (diagnosis->count) {
		html_element(out, "p", diagnosis->headline);
	} else {
		fprintf(out, "<div class=\"finding %s\">", diagnosis->state);
		html_element(out, "h3", diagnosis->headline);
		html_element(out, "p", diagnosis->doubt);
		fputs("</div>\n", out);
	}
	for (const struct diagnosis_finding *finding = diagnosis->findings;
	     finding < diagnosis->findings + diagnosis->count; finding++) {
		if (finding->is_restated)
			continue;
		fprintf(out, "<div class=\"finding\" data-id=\"%s\">", finding->id);
		html_element(out, "h3", finding->title);
		html_element(out, "p class=\"quiet\"", finding->when);
		html_element(out, "p", finding->evidence);
		write_advice(finding->advice, out);
		fputs("</div>\n", out);
	}
	fputs("<dl>\n", out);
	diagnosis_print_checks(diagnosis, &notes);
	fputs("</dl></section>\n", out);
}

static void write_failure_record(const struct failure_record *record,
				 const struct analysis *analysis, FILE *out)
{
	const struct failure_step *failure = &record->steps[record->count - 1];
	const struct forecast *expected = &failure->expected;
	char line[LINE_BYTES] = "";

	TEXT_ADD(line, "%s %s", observation_when(&failure->observation).text,
		 explain_anomaly(&failure->observation, &analysis->jvm).text);
	html_element(out, "h3", line);
	line[0] = 0;
	if (analysis->policy.average_is_read && known(expected->jvm_estimate))
		TEXT_ADD(line, "The JVM expected to promote %s.", BYTES(expected->jvm_estimate));
	if (known(expected->promoted) && known(expected->failure_risk.room))
		LIST_ADD(line, " ", "The predicted promotion was %s, with %s of headroom.",
			 BYTES(expected->promoted), BYTES(expected->failure_risk.room));
	if (*record->held.path)
		LIST_ADD(line, " ", "Live in young gen: %s.", explain_holder(&record->held).text);
	html_element(out, "p", line);
	html_table_begin(out, gc_fields);
	for (const struct failure_step *step = record->steps; step <= failure; step++)
		html_table_row(out, gc_tone(&step->observation.gc), gc_fields,
			       (struct row){ { &step->observation, &step->gc_result } });
	html_table_end(out);
}

static void write_failure_history(const struct failure_history *failures,
				  const struct analysis *analysis, FILE *out)
{
	if (!failures->count)
		return;
	fputs("<section class=\"failures\"><h2>What led to each failure</h2>\n", out);
	for (int i = 0; i < failures->count; i++) {
		if (i == KEPT_FAILURES / 2 && failures->failures > KEPT_FAILURES)
			fprintf(out,
				"<p class=\"quiet\">%s more lie between these. <code>--from</code> "
				"and <code>--to</code> show them.</p>\n",
				COUNTED(failures->failures - KEPT_FAILURES));
		write_failure_record(&failures->list[i], analysis, out);
	}
	fputs("</section>\n", out);
}

static void write_class_table(FILE *out, const char *title, const char *note,
			      const struct field *fields, struct class_totals_rows list)
{
	if (list.count) {
		fputs("<section>", out);
		html_element(out, "h2", title);
		html_element(out, "p class=\"quiet\"", note);
		html_table_begin(out, fields);
		for (size_t i = 0; i < list.count && i < MOST_ROWS; i++)
			html_table_row(out, TONE_PLAIN, fields, (struct row){ { &list.rows[i] } });
		html_table_end(out);
		fputs("</section>\n", out);
	}
	free(list.rows);
}

static void write_class_tables(const struct report_state *state, FILE *out)
{
	const struct class_totals *classes = &state->classes;

	write_class_table(out, "Promoted classes",
			  class_tables_explain_promotion(classes, &state->analysis.jvm).text,
			  promoted_fields,
			  class_totals_rows(classes, 1U << SHARE_PROMOTED, SPAN_ALL));
	write_class_table(out, "Allocated classes", class_tables_explain_allocation(classes).text,
			  class_share_fields,
			  class_totals_rows(classes, 1U << SHARE_CLASS, SPAN_ALL));
	write_class_table(out, "Humongous, direct-to-old and GC-triggering allocations", "",
			  special_alloc_fields,
			  class_totals_rows(classes, KINDS_SPECIAL_ALLOC, SPAN_ALL));
	write_class_table(out, "Allocation by thread", "", thread_share_fields,
			  class_totals_rows(classes, 1U << SHARE_THREAD, SPAN_ALL));
	write_class_table(out, "Busiest threads",
			  "CPU time in the intervals in which each was among the busiest.",
			  thread_cpu_fields, class_totals_rows(classes, 1U << SHARE_CPU, SPAN_ALL));
}

static void write_flags(const struct report_html *html, FILE *out)
{
	if (!html->flag_count)
		return;
	fputs("<section><h2>Flags that differ from their defaults</h2>", out);
	html_table_begin(out, setting_fields);
	for (int chosen = 1; chosen >= 0; chosen--)
		for (const struct setting *flag = html->flags;
		     flag < html->flags + html->flag_count; flag++)
			if ((flag->origin != FROM_ERGONOMICS) == chosen)
				html_table_row(out, chosen ? TONE_PLAIN : TONE_QUIET,
					       setting_fields, (struct row){ { flag } });
	html_table_end(out);
	fputs("</section>\n", out);
}

static void write_article(struct report_html *html, const struct run_report *report, FILE *out)
{
	const struct analysis *analysis = &report->state.analysis;
	struct page notes = html_notes(out);
	int64_t most_points = ftello(out) > LARGE_PAGE_BYTES ? COARSE_POINTS : INT64_MAX;

	fputs("<article><header>", out);
	html_element(out, "h1", explain_jvm(&analysis->jvm).text);
	html_element(out, "p class=\"quiet\"", run_report_subtitle(&report->state).text);
	fputs("</header>\n", out);
	write_findings(&report->diagnosis, out);
	fputs("<section class=\"charts\"><script type=\"application/json\">", out);
	charts_write(&html->charts, analysis, out, most_points);
	fputs("</script></section>\n<section><h2>Summary</h2><dl>\n", out);
	summary_notes(&notes, analysis);
	fputs("</dl></section>\n", out);
	write_failure_history(&html->failures, analysis, out);
	for (enum profile profile = 0; profile < PROFILES; profile++)
		flame_graph_section(out, &html->profiles[profile], profile);
	write_class_tables(&report->state, out);
	write_flags(html, out);
	fputs("</article>\n", out);
}

struct report_html *report_html_create(void)
{
	return calloc(1, sizeof(struct report_html));
}

void report_html_free(struct report_html *html)
{
	for (int profile = 0; html && profile < PROFILES; profile++)
		call_tree_free(&html->profiles[profile]);
	free(html);
}

void report_html_take(struct report_html *html, const struct run_report *report,
		      const struct observation *observation, FILE *out)
{
	if (observation->type == OBSERVED_JVM) {
		html->flag_count = 0;
		memset(&html->failures, 0, sizeof(html->failures));
		for (enum profile profile = 0; profile < PROFILES; profile++)
			profile_prepare(&html->profiles[profile], FORM_PAGE, profile);
	}
	charts_take(&html->charts, observation, &report->state.analysis);
	failure_history_take(&html->failures, observation, &report->state.analysis);
	if (observation->type == OBSERVED_END)
		write_article(html, report, out);
	if (observation->is_prelude)
		return;
	if (observation->type == OBSERVED_FLAG && html->flag_count < MOST_RECORDED_FLAGS)
		html->flags[html->flag_count++] = observation->flag;
	if (observation->type == OBSERVED_CALL && observation->call.profile != PROFILE_HEAP)
		call_tree_take(&html->profiles[observation->call.profile], &observation->call);
	for (int profile = 0; observation->type == OBSERVED_LOSS && profile < PROFILES; profile++)
		html->profiles[profile].depth = 0;
}
