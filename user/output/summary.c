// SPDX-License-Identifier: MIT
#include "user/output/summary.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "user/output/explain.h"
#include "user/util/text.h"

struct counted {
	int64_t count;
	const char *noun;
	bool is_unseen;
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
	const struct jvm_identity *jvm = &analysis->jvm;
	bool is_concurrent =
		jvm->collector == COLLECTOR_ZGC || jvm->collector == COLLECTOR_SHENANDOAH;
	const struct counted trouble[] = {
		{ totals->failures,
		  jvm->collector == COLLECTOR_G1 ? "evacuation failure" : "promotion failure",
		  !is_concurrent && !source_sees(jvm, EVENT_FAILURE) },
		{ totals->refusals, "refused young collection" },
		{ totals->degenerated, "degenerated collection" },
		{ is_concurrent ? totals->collections[GC_FULL] : 0, "full collection" },
		{ totals->stalls, "allocation stall",
		  is_concurrent && !source_sees(jvm, EVENT_STALL) },
		{ totals->long_stops, "long stop", !source_sees(jvm, EVENT_SAFEPOINT) },
		{ totals->out_of_memory, "OutOfMemoryError",
		  !source_sees(jvm, EVENT_OUT_OF_MEMORY) },
	};
	char seen[LINE_BYTES] = "";
	char unseen[LINE_BYTES] = "";

	for (const struct counted *item = trouble; item < trouble + COUNT(trouble); item++) {
		add_count(seen, item->count, QUANTITY(item->count, item->noun));
		if (item->is_unseen && !item->count)
			TEXT_ADD(unseen, "%s%ss", *unseen ? ", " : "; cannot see ", item->noun);
	}
	page_note(page, *seen ? TONE_WARNING : TONE_PLAIN, "Trouble", "%s%s",
		  *seen ? seen : "none seen", unseen);
}

static void print_totals(const struct page *page, const struct analysis *analysis)
{
	const struct totals *totals = &analysis->totals;
	const struct histogram *pauses = &totals->pauses;
	char time[LINE_BYTES] = "";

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
	if (isnan(totals_gc_percent(totals)))
		TEXT_ADD(time, "%s", DURATION(totals->pause_ns));
	else
		TEXT_ADD(time, "%s%% (%s)", label_real(totals_gc_percent(totals)).text,
			 DURATION(totals->pause_ns));
	if (totals->long_stops)
		TEXT_ADD(time, "; long stops added %s", DURATION(totals->other_stop_ns));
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
	const struct {
		const char *prefix;
		int64_t bytes;
		const char *cause;
	} parts[] = {
		{ policy->split_estimated ? "up to " : "", policy->by_age, "by age" },
		{ "", policy->by_overflow, "by survivor overflow" },
		{ "", policy->unattributed, "of unknown cause" },
	};
	char text[LINE_BYTES] = "";

	for (size_t i = 0; i < COUNT(parts); i++)
		if (parts[i].bytes > 0)
			TEXT_ADD(text, "%s%s%s %s", *text ? ", " : "", parts[i].prefix,
				 BYTES(parts[i].bytes), parts[i].cause);
	if (policy->by_age > 0 || policy->by_overflow > 0)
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
		TEXT_ADD(text, "; more than was allocated, as it includes what young held at first "
			       "and unused space in copy buffers");
	page_note(page, TONE_PLAIN, "Promotion", "%s", text);
	print_split(page, &analysis->policy);
}

static void print_scoreboard(const struct page *page, const struct analysis *analysis)
{
	const struct scoreboard *board = &analysis->board;
	double score = scoreboard_score(board);
	char gc_result[64] = "";

	if (!isnan(score) && score > 0)
		snprintf(gc_result, sizeof(gc_result), ": %s times %s",
			 label_real(fmax(score, 1 / score)).text,
			 score >= 1 ? "closer" : "further off");
	if (board->scored) {
		page_note(page, TONE_PLAIN, "Scoreboard",
			  "predicted promotion was off by %s a collection, %s by %s%s",
			  BYTES(board->our_error / board->scored),
			  analysis->policy.average_is_read ? "the JVM's average"
							   : "a weighted average",
			  BYTES(board->jvm_error / board->scored), gc_result);
		page_note(
			page, TONE_PLAIN, "",
			"the 90%% range was %s wide with a pinball loss of %s; the range of recent "
			"promotions, %s and %s",
			BYTES(board->range.width / board->scored),
			BYTES(board->range.loss / board->scored),
			BYTES(board->baseline_range.width / board->scored),
			BYTES(board->baseline_range.loss / board->scored));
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

static void print_rules(const struct page *page, const struct policy_check *policy)
{
	const struct agreement *tests = &policy->attempts;
	const struct agreement *thresholds = &policy->thresholds;
	char text[LINE_BYTES] = "";

	if (tests->called)
		snprintf(text, sizeof(text), "%s of %s%s", COUNTED(tests->agreed),
			 QUANTITY(tests->called, "safety test"), thresholds->called ? " and " : "");
	if (thresholds->called)
		TEXT_ADD(text, "%s of %s", COUNTED(thresholds->agreed),
			 QUANTITY(thresholds->called, "threshold"));
	if (*text)
		page_note(page, TONE_PLAIN, "Rules", "the JVM and the model agreed on %s", text);
}

void summary_notes(const struct page *page, const struct analysis *analysis)
{
	print_totals(page, analysis);
	print_allocation(page, &analysis->totals);
	print_promotion(page, analysis);
	page_note(page, TONE_PLAIN, "Next young", "%s", explain_outlook(&analysis->forecast).text);
	page_note(page, TONE_WARNING, "Leak?", "%s", explain_leak(&analysis->forecast).text);
}

void summary_print_scores(const struct page *page, const struct analysis *analysis)
{
	/* The reference heap follows the same rules, so it cannot disagree with them. */
	if (analysis->jvm.origin != ORIGIN_SCENARIO)
		print_rules(page, &analysis->policy);
	if (traits_of(&analysis->jvm)->copies_young)
		print_scoreboard(page, analysis);
}

void summary_print(const struct page *page, const struct analysis *analysis)
{
	int64_t elapsed_ns = totals_elapsed_ns(&analysis->totals);

	page_line(page, TONE_PLAIN, "");
	page_note(page, TONE_HEADING, NULL, elapsed_ns > 0 ? "Summary of %s" : "Summary",
		  DURATION(elapsed_ns));
	summary_notes(page, analysis);
}
