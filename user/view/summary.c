// SPDX-License-Identifier: MIT
#include "user/view/summary.h"

#include <math.h>
#include <string.h>

#include "user/base/text.h"
#include "user/view/explain.h"

struct counted {
	int64_t count;
	const char *one;
	const char *many;
};

static void print_counts(const struct page *page, enum tone tone, const char *label,
			 const struct counted *counts, size_t length, const char *if_none)
{
	char text[LINE_BYTES] = "";

	for (const struct counted *item = counts; item < counts + length; item++)
		if (item->count)
			TEXT_ADD(text, "%s%s %s", *text ? ", " : "", COUNTED(item->count),
				 item->count == 1 ? item->one : item->many);
	page_note(page, *text ? tone : TONE_PLAIN, label, "%s", *text ? text : if_none);
}

static void print_totals(const struct page *page, const struct analysis *analysis)
{
	const struct totals *totals = &analysis->totals;
	const int64_t *of = totals->collections;
	const struct histogram *pauses = &totals->pauses;
	bool is_g1 = analysis->jvm.collector == COLLECTOR_G1;
	const struct counted kinds[] = {
		{ of[GC_YOUNG], "young", "young" },
		{ of[GC_MIXED], "mixed", "mixed" },
		{ of[GC_FULL], "full", "full" },
		{ of[GC_CYCLE], "concurrent cycle", "concurrent cycles" },
		{ of[GC_PAUSE], "other pause", "other pauses" },
	};
	const struct counted trouble[] = {
		{ totals->failures, is_g1 ? "evacuation failure" : "promotion failure",
		  is_g1 ? "evacuation failures" : "promotion failures" },
		{ totals->refusals, "refused young collection", "refused young collections" },
		{ totals->stalls, "allocation stall", "allocation stalls" },
		{ totals->long_stops, "long stop", "long stops" },
		{ totals->out_of_memory, "OutOfMemoryError", "OutOfMemoryErrors" },
	};
	const struct counted lost[] = {
		{ totals->lost_events, "event", "events" },
		{ totals->lost_collections, "collection", "collections" },
	};

	print_counts(page, TONE_PLAIN, "Collections", kinds, COUNT(kinds), "none");
	print_counts(page, TONE_WARNING, "Trouble", trouble, COUNT(trouble), "none seen");
	if (totals->lost_events)
		print_counts(page, TONE_WARNING, "Lost", lost, COUNT(lost), "");
	if (!pauses->count)
		return;
	page_note(page, TONE_PLAIN, "Pauses", "p50 %s, p90 %s, p99 %s, max %s",
		  DURATION(histogram_percentile(pauses, 50)),
		  DURATION(histogram_percentile(pauses, 90)),
		  DURATION(histogram_percentile(pauses, 99)), DURATION(pauses->max));
	page_note(page, TONE_PLAIN, "Time in GC", "%s%% (%s)%s%s",
		  label_real(totals_gc_percent(totals)).text, DURATION(totals->pause_ns),
		  totals->long_stops ? "; long stops added " : "",
		  totals->long_stops ? DURATION(totals->other_stop_ns) : "");
}

static void print_rate(const struct page *page, const char *label, int64_t bytes, int64_t rate)
{
	if (known(rate))
		page_note(page, TONE_PLAIN, label, "%s/s (%s in all)", BYTES(rate), BYTES(bytes));
	else if (known(bytes))
		page_note(page, TONE_PLAIN, label, "%s", BYTES(bytes));
}

static void print_scoreboard(const struct page *page, const struct scoreboard *board)
{
	double score = scoreboard_score(board);
	char verdict[64] = "";

	if (!isnan(score) && score > 0)
		snprintf(verdict, sizeof(verdict), ": %s times %s",
			 label_real(fmax(score, 1 / score)).text,
			 score >= 1 ? "closer" : "further off");
	if (board->scored) {
		page_note(
			page, TONE_PLAIN, "Scoreboard",
			"predicted promotion was off by %s a collection, the JVM's average by %s%s",
			BYTES(board->our_error / board->scored),
			BYTES(board->jvm_error / board->scored), verdict);
		page_note(page, TONE_PLAIN, "", "the 90%% range held in %s of %s collections",
			  COUNTED(board->in_range), COUNTED(board->scored));
	} else {
		page_note(page, TONE_PLAIN, "Scoreboard",
			  "predictions are scored after the first %d young collections",
			  SCORE_WARM_UP);
	}
	if (board->warnings || board->failures)
		page_note(page, TONE_PLAIN, "", "failures warned of: %s of %s; false alarms: %s",
			  COUNTED(board->failures_warned), COUNTED(board->failures),
			  COUNTED(board->warnings - board->failures_warned));
}

static void print_rules(const struct page *page, const struct referee *referee)
{
	const struct agreement *tests = &referee->attempts;
	const struct agreement *thresholds = &referee->thresholds;
	char text[128] = "";

	if (tests->called)
		snprintf(text, sizeof(text), "%s of %s safety tests%s", COUNTED(tests->agreed),
			 COUNTED(tests->called), thresholds->called ? " and " : "");
	if (thresholds->called)
		TEXT_ADD(text, "%s of %s thresholds", COUNTED(thresholds->agreed),
			 COUNTED(thresholds->called));
	if (*text)
		page_note(page, TONE_PLAIN, "Rules", "the JVM and the model agreed on %s", text);
}

void summary_notes(const struct page *page, const struct analysis *analysis)
{
	const struct totals *totals = &analysis->totals;
	const struct referee *referee = &analysis->referee;

	print_totals(page, analysis);
	print_rate(page, "Allocation", totals->allocated, totals_allocation_rate(totals));
	print_rate(page, "Promotion", totals->promoted, totals_promotion_rate(totals));
	if (referee->by_age > 0 || referee->by_overflow > 0)
		page_note(page, TONE_PLAIN, "", "%s%s by age, %s by survivor overflow",
			  referee->split_estimated ? "up to " : "", BYTES(referee->by_age),
			  BYTES(referee->by_overflow));
	page_note(page, TONE_PLAIN, "Next young", "%s", explain_outlook(&analysis->forecast).text);
	page_note(page, TONE_WARNING, "Leak?", "%s", explain_leak(&analysis->forecast).text);
	print_rules(page, referee);
	if (collector_is_modelled(analysis->jvm.collector))
		print_scoreboard(page, &analysis->board);
}

void summary_print(const struct page *page, const struct analysis *analysis)
{
	int64_t elapsed_ns = totals_elapsed_ns(&analysis->totals);

	page_line(page, TONE_PLAIN, "");
	page_note(page, TONE_HEADING, NULL, known(elapsed_ns) ? "Summary of %s" : "Summary",
		  DURATION(elapsed_ns));
	summary_notes(page, analysis);
}
