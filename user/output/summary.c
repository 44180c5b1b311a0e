// SPDX-License-Identifier: MIT
#include "user/output/summary.h"

#include <math.h>
#include <stdlib.h>

#include "user/output/explain.h"
#include "user/output/explain_stalls.h"
#include "user/output/stall_text.h"
#include "user/util/text.h"

#define THREADS_COLUMNS 80

/* " (12 young, 3 whole heap)", or nothing for a heap without generations. */
static struct sentence by_generation(const int64_t *cycles)
{
	static const char *const words[GENERATIONS] = { "unknown", "young", "old", "whole heap" };
	struct sentence list = { "" };

	if (!cycles[GENERATION_YOUNG] && !cycles[GENERATION_OLD])
		return list;
	for (enum generation generation = 0; generation < GENERATIONS; generation++)
		if (cycles[generation])
			TEXT_ADD(list.text, "%s%s %s", *list.text ? ", " : " (",
				 COUNTED(cycles[generation]), words[generation]);
	TEXT_ADD(list.text, ")");
	return list;
}

static void print_collections(const struct page *page, const struct analysis *analysis)
{
	const int64_t *of = analysis->totals.collections;
	char text[LINE_BYTES] = "";

	for (enum gc_kind kind = 0; kind < GC_KINDS; kind++)
		if (of[kind] && !gc_kind_is_concurrent(kind))
			LIST_ADD(text, ", ", "%s %s", COUNTED(of[kind]), gc_kind_names[kind]);
	if (of[GC_CYCLE])
		LIST_ADD(text, ", ", "%s%s", QUANTITY(of[GC_CYCLE], "concurrent cycle"),
			 traits_of(&analysis->jvm)->compacts_concurrently
				 ? by_generation(analysis->totals.cycles).text
				 : "");
	if (of[GC_PAUSE])
		LIST_ADD(text, ", ", "%s", QUANTITY(of[GC_PAUSE], "other pause"));
	page_note(page, TONE_PLAIN, "Collections", "%s",
		  *text						   ? text
		  : !source_sees(&analysis->jvm, EVENT_COLLECTION) ? "this source cannot see them"
		  : analysis->totals.lost_events		   ? "none seen"
								   : "none");
}

static void print_anomalies(const struct page *page, const struct totals *totals,
			    const struct jvm_identity *jvm)
{
	bool is_concurrent = traits_of(jvm)->compacts_concurrently;
	const struct anomaly {
		int64_t count;
		const char *noun;
		bool is_unseen;
		bool is_partial; /* a source that cannot see them all may still see some */
	} items[] = {
		{ totals->failures, traits_of(jvm)->failure,
		  !is_concurrent && !source_sees(jvm, EVENT_FAILURE) },
		{ totals->refusals, "promotion guarantee failure" },
		{ totals->degenerated, "degenerated GC" },
		{ is_concurrent ? totals->collections[GC_FULL] : 0, "full GC" },
		{ totals->stalled.count, "allocation stall",
		  is_concurrent && !source_sees(jvm, EVENT_STALL), true },
		{ totals->long_safepoints, "long safepoint", !source_sees(jvm, EVENT_SAFEPOINT) },
		{ totals->out_of_memory, "OutOfMemoryError",
		  !source_sees(jvm, EVENT_OUT_OF_MEMORY) },
	};
	char seen[LINE_BYTES] = "";
	char unseen[LINE_BYTES] = "";

	for (const struct anomaly *item = items; item < items + COUNT(items); item++)
		if (item->count)
			LIST_ADD(seen, ", ", "%s%s",
				 item->is_unseen && item->is_partial ? "at least " : "",
				 QUANTITY(item->count, item->noun));
		else if (item->is_unseen)
			TEXT_ADD(unseen, "%s%ss", *unseen ? ", " : "; cannot see ", item->noun);
	page_note(page, *seen ? TONE_WARNING : TONE_PLAIN, "Anomalies", "%s%s",
		  *seen ? seen : "none seen", unseen);
}

static void print_stalls(const struct page *page, const struct totals *totals,
			 const struct jvm_identity *jvm)
{
	page_note(page, TONE_WARNING, "Stalled for", "%s",
		  stall_text_time(&totals->stalled, source_sees(jvm, EVENT_STALL)).text);
	page_note(page, TONE_WARNING, "Stalled most", "%s",
		  stall_text_threads(&totals->stalled, THREADS_COLUMNS).text);
	if (totals->paced_ns > 0)
		page_note(page, TONE_WARNING, "Pacing", "delayed threads by %s in all",
			  DURATION(totals->paced_ns));
}

static void print_pauses(const struct page *page, const struct totals *totals)
{
	const struct histogram *pauses = &totals->pauses;
	double percent = totals_gc_percent(totals);
	char time[LINE_BYTES] = "";

	page_note(page, TONE_PLAIN, "Pauses", "p50 %s, p90 %s, p99 %s, max %s",
		  DURATION(histogram_percentile(pauses, 50)),
		  DURATION(histogram_percentile(pauses, 90)),
		  DURATION(histogram_percentile(pauses, 99)), DURATION(pauses->max));
	if (isnan(percent))
		TEXT_ADD(time, "%s", DURATION(totals->pause_ns));
	else
		TEXT_ADD(time, "%s%% (%s)", label_real(percent).text, DURATION(totals->pause_ns));
	if (totals->long_safepoints)
		TEXT_ADD(time, "; long safepoints added %s", DURATION(totals->other_safepoint_ns));
	page_note(page, TONE_PLAIN, "Time in GC", "%s", time);
}

static void print_allocation(const struct page *page, const struct totals *totals)
{
	static const struct {
		const char *prefix;
		const char *reason;
	} words[] = {
		[ACCURACY_MEASURED] = { "", "" },
		[ACCURACY_ESTIMATE] = { "about ", "; estimated during concurrent cycles" },
		[ACCURACY_LOWER_BOUND] = { "at least ", "; concurrent cycles hide the rest" },
	};
	enum accuracy accuracy = totals_allocation_accuracy(totals);
	int64_t rate = totals_allocation_rate(totals);
	int64_t elapsed_ns = totals_elapsed_ns(totals);
	/* Allocation is known from one collection to the next, not before or after them. */
	bool covers_all = llabs(elapsed_ns - totals->allocated_ns) <= elapsed_ns / 200;

	if (known(rate))
		page_note(page, TONE_PLAIN, "Allocation", "%s%s/s (%s in %s%s)%s",
			  words[accuracy].prefix, BYTES(rate), BYTES(totals->allocated),
			  covers_all ? "all" : DURATION(totals->allocated_ns),
			  covers_all ? "" : " between collections", words[accuracy].reason);
	else if (known(totals->allocated))
		page_note(page, TONE_PLAIN, "Allocation", "%s%s%s", words[accuracy].prefix,
			  BYTES(totals->allocated), words[accuracy].reason);
}

static void print_split(const struct page *page, const struct policy_check *policy)
{
	char text[LINE_BYTES] = "";

	if (policy->by_age > 0)
		TEXT_ADD(text, "%s%s by age", policy->split_estimated ? "up to " : "",
			 BYTES(policy->by_age));
	if (policy->by_overflow > 0)
		LIST_ADD(text, ", ", "%s by survivor overflow", BYTES(policy->by_overflow));
	if (*text && policy->unattributed > 0)
		TEXT_ADD(text, ", %s of unknown cause", BYTES(policy->unattributed));
	page_note(page, TONE_PLAIN, "", "%s", text);
}

static void print_promotion(const struct page *page, const struct analysis *analysis)
{
	const struct totals *totals = &analysis->totals;
	int64_t rate = totals_promotion_rate(totals);
	char text[LINE_BYTES] = "";

	if (!known(totals->promoted))
		return;
	if (known(rate))
		TEXT_ADD(text, "%s/s (%s in all)", BYTES(rate), BYTES(totals->promoted));
	else
		TEXT_ADD(text, "%s", BYTES(totals->promoted));
	if (totals->promoted_unknown)
		TEXT_ADD(text, "; unknown for %s",
			 QUANTITY(totals->promoted_unknown, "collection"));
	if (known(totals->allocated) && totals->promoted > totals->allocated)
		TEXT_ADD(text, "; more than was allocated, as it includes young gen's initial "
			       "contents and PLAB waste");
	page_note(page, TONE_PLAIN, "Promotion", "%s", text);
	print_split(page, &analysis->policy);
}

static void print_looks(const struct page *page, const struct totals *totals)
{
	static const char *const reasons[LOOK_OUTCOMES] = {
		[LOOK_SKIPPED_FOR_BUDGET] = "over budget",
		[LOOK_SKIPPED_FOR_TIME] = "too late",
		[LOOK_SKIPPED_FOR_PROCESS] = "without a process",
	};
	int64_t called_for = totals->looks[LOOK_MADE] + totals_looks_skipped(totals);
	char skipped[LINE_BYTES] = "";

	for (enum look_outcome outcome = 0; outcome < LOOK_OUTCOMES; outcome++)
		if (reasons[outcome] && totals->looks[outcome])
			TEXT_ADD(skipped, "%s%s %s",
				 *skipped ? ", " : "; skipped: ", COUNTED(totals->looks[outcome]),
				 reasons[outcome]);
	if (called_for)
		page_note(page, TONE_PLAIN, "Look-ahead", "before %s of %s that called for it%s",
			  COUNTED(totals->looks[LOOK_MADE]), QUANTITY(called_for, "collection"),
			  skipped);
}

static void print_scoreboard(const struct page *page, const struct analysis *analysis)
{
	const struct scoreboard *board = &analysis->board;
	double score = scoreboard_score(board);
	char ratio[64] = "";

	if (score > 0)
		TEXT_ADD(ratio, ": %s times %s", label_real(fmax(score, 1 / score)).text,
			 score >= 1 ? "as accurate" : "less accurate");
	if (board->scored) {
		page_note(page, TONE_PLAIN, "Forecast",
			  "predicted promotion was off by %s per GC, %s by %s%s",
			  BYTES(board->our_error / board->scored),
			  analysis->policy.average_is_read ? "the JVM's average"
							   : "a weighted average",
			  BYTES(board->jvm_error / board->scored), ratio);
		page_note(page, TONE_PLAIN, "",
			  "the 90%% range was %s wide with a pinball loss of %s; for recent "
			  "promotions' min to max, %s and %s",
			  BYTES(board->range.width / board->scored),
			  BYTES(board->range.loss / board->scored),
			  BYTES(board->baseline_range.width / board->scored),
			  BYTES(board->baseline_range.loss / board->scored));
	} else {
		page_note(page, TONE_PLAIN, "Forecast",
			  "predictions are scored after the first %d young collections",
			  SCORE_WARM_UP);
	}
	if (board->warnings || board->failures)
		page_note(page, TONE_PLAIN, "", "failures predicted: %s of %s; false alarms: %s",
			  COUNTED(board->failures_warned), COUNTED(board->failures),
			  COUNTED(board->warnings - board->failures_warned));
}

static void print_policy_agreement(const struct page *page, const struct policy_check *policy)
{
	const struct {
		struct agreement calls;
		const char *noun;
	} rules[] = {
		{ policy->attempts, "promotion guarantee" },
		{ policy->young_sizes, "young gen size" },
		{ policy->markings, "marking start" },
		{ policy->thresholds, "tenuring threshold" },
	};
	char text[LINE_BYTES] = "";

	for (size_t i = 0; i < COUNT(rules); i++)
		if (rules[i].calls.called)
			LIST_ADD(text, i == COUNT(rules) - 1 ? " and " : ", ", "%s of %s",
				 COUNTED(rules[i].calls.agreed),
				 QUANTITY(rules[i].calls.called, rules[i].noun));
	if (*text)
		page_note(page, TONE_PLAIN, "GC policy", "the JVM and the model agreed on %s",
			  text);
}

void summary_notes(const struct page *page, const struct analysis *analysis)
{
	const struct totals *totals = &analysis->totals;

	print_collections(page, analysis);
	print_anomalies(page, totals, &analysis->jvm);
	print_stalls(page, totals, &analysis->jvm);
	if (totals->lost_events)
		page_note(page, TONE_WARNING, "Lost", "%s",
			  explain_loss(totals->lost_events, totals->lost_collections).text);
	if (totals->pauses.count)
		print_pauses(page, totals);
	print_allocation(page, totals);
	print_promotion(page, analysis);
	print_looks(page, totals);
	page_note(page, TONE_PLAIN, "Next young", "%s",
		  explain_forecast(&analysis->forecast, &analysis->jvm).text);
	page_note(page, analysis->forecast.stall_risk.warn ? TONE_WARNING : TONE_PLAIN,
		  "Next cycle", "%s", explain_stall_risk(&analysis->forecast.stall_risk).text);
	page_note(page, TONE_WARNING, "Leak?", "%s", explain_leak(&analysis->forecast).text);
}

void summary_print_scores(const struct page *page, const struct analysis *analysis)
{
	/* A simulation follows the same rules, so it cannot disagree with them. */
	if (!source_is_simulated(&analysis->jvm))
		print_policy_agreement(page, &analysis->policy);
	if (traits_of(&analysis->jvm)->copies_young)
		print_scoreboard(page, analysis);
	if (analysis_scores_stalls(analysis))
		page_note(page, TONE_PLAIN, "Forecast", "%s",
			  explain_stall_score(&analysis->stall_forecaster.scorer.score).text);
}

void summary_print(const struct page *page, const struct analysis *analysis)
{
	int64_t elapsed_ns = totals_elapsed_ns(&analysis->totals);

	page_line(page, TONE_PLAIN, "");
	page_note(page, TONE_HEADING, NULL, elapsed_ns > 0 ? "Summary of %s" : "Summary",
		  DURATION(elapsed_ns));
	summary_notes(page, analysis);
}
