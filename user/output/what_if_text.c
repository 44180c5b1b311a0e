// SPDX-License-Identifier: MIT
#include "user/output/what_if_text.h"

static void print_figures(const struct page *page, const struct what_if_row *observed,
			  const struct what_if_row *other)
{
	static const struct {
		const char *title;
		struct label (*label)(int64_t value);
	} rows[FIGURES] = {
		[FIGURE_YOUNG] = { "Young collections", label_count },
		[FIGURE_FULL] = { "Full collections", label_count },
		[FIGURE_FAILURES] = { "Failures", label_count },
		[FIGURE_PROMOTED] = { "Promoted", label_bytes },
		[FIGURE_PAUSE_NS] = { "Total pause", label_duration },
		[FIGURE_WORST_NS] = { "Worst pause", label_duration },
	};
	bool has_mixed = traits_of(&observed->what_if.heap.sizing.jvm)->shares_regions;
	bool is_unchanged = other->role == WHAT_IF_RECOMMENDED && isnan(other->gain_percent);
	char line[LINE_BYTES];

	snprintf(line, sizeof(line), "%-18s %12s %12s   %s", "", "OBSERVED",
		 is_unchanged ? "REPLAYED" : "EXPECTED", "RANGE");
	page_line(page, TONE_COLUMNS, line);
	for (int i = 0; i < FIGURES; i++) {
		const struct range *range = &other->what_if.figures[i];

		snprintf(line, sizeof(line), "%-18s %12s %12s   %s to %s",
			 i == FIGURE_YOUNG && has_mixed ? "Young and mixed" : rows[i].title,
			 rows[i].label(observed->what_if.figures[i].likely).text,
			 rows[i].label(range->likely).text, rows[i].label(range->low).text,
			 rows[i].label(range->high).text);
		page_line(page, TONE_PLAIN, line);
	}
}

static void print_flags(const struct page *page, enum tone tone, const char *label,
			const struct what_if_row *row)
{
	bool as_shares = row->leads_with_shares && row->role != WHAT_IF_REQUESTED;

	page_note(page, tone, label, "%s", as_shares ? row->container_flags.text : row->flags.text);
	if (*row->removed.text)
		page_note(page, tone, "", "Remove %s.", row->removed.text);
	page_note(page, row->what_if.runs_out ? TONE_ALARM : TONE_PLAIN, "", "%s",
		  row->reason.text);
	page_note(page, TONE_PLAIN, row->role == WHAT_IF_OBSERVED ? "Container" : "", "%s",
		  row->container.text);
}

void what_if_rows_print(const struct page *page, const struct what_if_row *rows, int count)
{
	const struct what_if_row *last = &rows[count - 1];
	bool is_search = last->role != WHAT_IF_REQUESTED;

	print_flags(page, TONE_PLAIN, "Observed", rows);
	print_flags(page, TONE_HEADING, is_search ? "Use" : "With", last);
	if (!last->what_if.runs_out) {
		page_line(page, TONE_PLAIN, "");
		print_figures(page, rows, last);
	}
	if (*last->doubts.text || is_search)
		page_line(page, TONE_PLAIN, "");
	page_note(page, TONE_QUIET, "Caveats", "%s", last->doubts.text);
	if (!is_search)
		return;
	if (rows[1].role == WHAT_IF_SMALLEST)
		print_flags(page, TONE_HEADING, "Min heap", &rows[1]);
	page_note(page, TONE_PLAIN, "Min heap", "%s", rows->no_smallest.text);
	page_note(page, TONE_PLAIN, "Collector", "%s", rows->collector_advice.text);
}
