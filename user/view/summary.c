// SPDX-License-Identifier: MIT
#include "user/view/summary.h"

#include <math.h>
#include <string.h>

#include "user/base/text.h"
#include "user/view/explain.h"

struct counted {
	int64_t count;
	const char *noun;
	enum event_kind kind;
};

static void add_count(char text[LINE_BYTES], int64_t count, const char *words)
{
	if (count)
		text_add(text, LINE_BYTES, "%s%s", *text ? ", " : "", words);
}

static void print_collections(const struct page *page, const struct analysis *analysis)
{
	const int64_t *of = analysis->totals.collections;
	char text[LINE_BYTES] = "";

	for (enum gc_kind kind = GC_YOUNG; kind <= GC_FULL; kind++)
		if (of[kind])
			TEXT_ADD(text, "%s%s %s", *text ? ", " : "", COUNTED(of[kind]),
				 gc_kind_name(kind));
	add_count(text, of[GC_CYCLE], QUANTITY(of[GC_CYCLE], "concurrent cycle"));
	add_count(text, of[GC_PAUSE], QUANTITY(of[GC_PAUSE], "other pause"));
	page_note(page, TONE_PLAIN, "Collections", "%s",
		  *text						   ? text
		  : !source_sees(&analysis->jvm, EVENT_COLLECTION) ? "this source cannot see them"
		  : analysis->totals.lost_events		   ? "none seen"
								   : "none");
}

static void print_trouble(const struct page *page, const struct analysis *analysis)
{
	const struct totals *totals = &analysis->totals;
	bool is_g1 = analysis->jvm.collector == COLLECTOR_G1;
	const struct counted trouble[] = {
		{ totals->failures, is_g1 ? "evacuation failure" : "promotion failure",
		  EVENT_FAILURE },
		{ totals->refusals, "refused young collection", EVENT_COLLECTION },
		{ totals->stalls, "allocation stall", EVENT_STALL },
		{ totals->long_stops, "long stop", EVENT_SAFEPOINT },
		{ totals->out_of_memory, "OutOfMemoryError", EVENT_OUT_OF_MEMORY },
	};
	char seen[LINE_BYTES] = "";
	char unseen[LINE_BYTES] = "";

	for (const struct counted *item = trouble; item < trouble + COUNT(trouble); item++) {
		add_count(seen, item->count, QUANTITY(item->count, item->noun));
		if (!known(totals_if_seen(item->count, &analysis->jvm, item->kind)))
			TEXT_ADD(unseen, "%s%ss", *unseen ? ", " : "; cannot see ", item->noun);
	}
	page_note(page, *seen ? TONE_WARNING : TONE_PLAIN, "Trouble", "%s%s",
		  *seen ? seen : "none seen", unseen);
}

static void print_totals(const struct page *page, const struct analysis *analysis)
{
	const struct totals *totals = &analysis->totals;
	const struct histogram *pauses = &totals->pauses;

	print_collections(page, analysis);
	print_trouble(page, analysis);
	if (totals->lost_events)
		page_note(page, TONE_WARNING, "Lost", "%s",
			  explain_loss(totals->lost_events, totals->lost_collections).text);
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
}

void summary_print_scores(const struct page *page, const struct analysis *analysis)
{
	print_rules(page, &analysis->referee);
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
